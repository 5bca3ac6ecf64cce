// Puts every row of the op table through every check. To run one family: --subcase=NAME.

#include <spool/autograd/autograd.hpp>
#include <spool/core/error.hpp>

#include "support/checks.hpp"
#include "support/op_table.hpp"

using namespace spool;
using namespace spool::test;

namespace {

void for_each_family(const std::function<void(const OpTable&)>& visit) {
  for (const OpFamily* family : OpFamily::all()) {
    SUBCASE(family->name) {
      OpTable table;
      family->add_rows(table);
      visit(table);
    }
  }
}

void for_each_row(const std::function<void(const OpCase&)>& visit) {
  for_each_family([&](const OpTable& table) {
    for (const OpCase& row : table.cases) {
      INFO(row.op, ": ", row.note);
      CHECK_NOTHROW(visit(row));
    }
  });
}

Ref expected_for(const OpCase& row, Layout layout) {
  const Inputs inputs = draw_inputs(row, DType::Float64, layout);
  return row.expected(Refs(inputs.begin(), inputs.end()));
}

// The row's inputs, of which the real ones require a gradient; none if nothing is differentiable.
Inputs draw_variables(const OpCase& row, DType real, Layout layout) {
  Inputs inputs = draw_inputs(row, real, layout);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (row.inputs[i].kind == Input::Kind::Real) inputs[i].set_requires_grad();
  }
  return row.run(inputs).requires_grad() ? inputs : Inputs();
}

// Multiples of 1/8 in [-1, 1], which every dtype holds exactly.
Tensor upstream_for(const Tensor& output) {
  Generator generator(1);
  return cast(randint(-8, 9, output.shape(), {.generator = &generator}), output.dtype()) / 8;
}

// The gradients of all the variables, end to end.
Tensor all_gradients(const OpCase& row, const Inputs& inputs, bool create_graph,
                     const Tensor& upstream = {}) {
  const Tensor output = row.run(inputs);
  Inputs variables;
  std::ranges::copy_if(inputs, std::back_inserter(variables), &Tensor::requires_grad);
  Inputs grads = grad({output}, variables,
                      {.grad_outputs = {upstream.defined() ? upstream : upstream_for(output)},
                       .create_graph = create_graph,
                       .materialize_grads = true});
  for (Tensor& each : grads) each = flatten(each);
  return concat(grads);
}

void check_second_derivative(const OpCase& row, const Inputs& inputs) {
  const Tensor gradients = all_gradients(row, inputs, true);
  check_close(gradients, all_gradients(row, inputs, false), 1e-10);
  if (!gradients.requires_grad()) return;  // A step function: its gradient is zero throughout.
  if (!row.second_derivative) {
    check_error([&] { sum(gradients).backward(); }, {"second derivative"});
    return;
  }
  Inputs with_upstream = inputs;
  with_upstream.push_back(upstream_for(row.run(inputs)).set_requires_grad());
  const auto gradients_of = [&](const Inputs& in) {
    return all_gradients(row, {in.begin(), in.end() - 1}, true, in.back());
  };
  gradcheck(gradients_of, with_upstream, {.atol = 1e-5, .max_probes = 6});
}

}  // namespace

TEST_CASE("values match the reference") {
  for_each_row([](const OpCase& row) {
    const Ref usual = expected_for(row, Layout::Contiguous);
    for (const Layout layout : {Layout::Contiguous, Layout::Transposed, Layout::ChannelsLast,
                                Layout::Strided, Layout::Broadcast}) {
      const Ref expected = layout == Layout::Broadcast ? expected_for(row, layout) : usual;
      for (const DType dtype : {DType::Float32, DType::Float64}) {
        INFO("layout ", static_cast<int>(layout), ", ", std::string(to_string(dtype)));
        const Inputs inputs = draw_inputs(row, dtype, layout);
        for_each_simd_target([&] {
          const Ref actual(row.run(inputs));
          check_close(tensor(actual.values, actual.shape), tensor(expected.values, expected.shape),
                      row.tolerance * (dtype == DType::Float32 ? 1 : 1e-6));
        });
      }
    }
  });
}

TEST_CASE("gradients match finite differences") {
  for_each_row([](const OpCase& row) {
    const Inputs variables = draw_variables(row, DType::Float64, Layout::Contiguous);
    if (variables.empty()) return;
    gradcheck(row.run, variables, {.max_probes = 12});
    const Tensor expected = all_gradients(row, variables, false);
    for (const Layout layout :
         {Layout::Contiguous, Layout::Transposed, Layout::ChannelsLast, Layout::Strided}) {
      for (const DType dtype : {DType::Float32, DType::Float64}) {
        INFO("layout ", static_cast<int>(layout), ", ", std::string(to_string(dtype)));
        const Inputs inputs = draw_variables(row, dtype, layout);
        for_each_simd_target([&] {
          check_close(all_gradients(row, inputs, false), expected,
                      row.tolerance * (dtype == DType::Float32 ? 4 : 1e-5));
        });
      }
    }
    const Inputs repeating = draw_variables(row, DType::Float64, Layout::Broadcast);
    Inputs copies;
    for (const Tensor& input : repeating) {
      copies.push_back(clone(detach(input)).set_requires_grad(input.requires_grad()));
    }
    check_close(all_gradients(row, repeating, false), all_gradients(row, copies, false), 1e-9);
  });
}

TEST_CASE("second derivatives match finite differences") {
  for_each_row([](const OpCase& row) {
    const Inputs variables = draw_variables(row, DType::Float64, Layout::Contiguous);
    if (!variables.empty()) check_second_derivative(row, variables);
  });
}

TEST_CASE("given empty or scalar inputs, an op either refuses them or has right gradients") {
  const std::array<Shape (*)(const Shape&, bool), 3> shrinkings{
      [](const Shape& shape, bool /*first*/) {
        return shape.empty() ? shape : shape.replaced(0, 0);
      },
      [](const Shape& shape, bool first) {
        return first && !shape.empty() ? shape.replaced(0, 0) : shape;
      },
      [](const Shape& /*shape*/, bool /*first*/) { return Shape(); }};
  for_each_row([&](const OpCase& row) {
    for (const auto shrink : shrinkings) {
      OpCase shrunk = row;
      for (Input& input : shrunk.inputs)
        input.shape = shrink(input.shape, &input == shrunk.inputs.data());
      Inputs variables;
      try {
        variables = draw_variables(shrunk, DType::Float64, Layout::Contiguous);
      } catch (const Error&) {
        continue;
      } catch (const std::out_of_range&) {  // The row looks at a piece that no longer exists.
        continue;
      }
      // The mean of nothing is NaN, which has no slope to compare.
      if (variables.empty() || any(isnan(row.run(variables))).item<bool>()) continue;
      gradcheck(row.run, variables, {.max_probes = 2});
    }
  });
}

TEST_CASE("results do not depend on the number of threads") {
  for_each_row([](const OpCase& row) {
    const Inputs inputs = draw_inputs(row, DType::Float32, Layout::Contiguous);
    const Inputs variables = draw_variables(row, DType::Float32, Layout::Contiguous);
    Inputs results;
    for (const int threads : {1, 3}) {
      with_threads(threads, [&] {
        results.push_back(row.run(inputs));
        results.push_back(variables.empty() ? zeros({}) : all_gradients(row, variables, false));
      });
    }
    CHECK(identical(results[0], results[2]));
    CHECK(identical(results[1], results[3]));
  });
}

TEST_CASE("bad arguments are errors that name the op and the cause") {
  for_each_family([](const OpTable& table) {
    for (const ErrorCase& row : table.errors) {
      std::vector<std::string_view> fragments = row.fragments;
      fragments.emplace_back(row.op);
      check_error(row.run, fragments);
    }
  });
}

TEST_CASE("an op either only moves and compares strings, or refuses them") {
  for_each_row([](const OpCase& row) {
    Inputs inputs = draw_inputs(row, DType::Float32, Layout::Contiguous);
    if (inputs.empty() || !is_floating(inputs[0].dtype())) return;
    for (Tensor& input : inputs) {
      if (is_floating(input.dtype())) input = full(input.shape(), "too long to be stored inline");
    }
    try {
      const DType dtype = row.run(inputs).dtype();
      CHECK((dtype == DType::String || dtype == DType::Bool));
    } catch (const Error& error) {
      CHECK_MESSAGE(std::string_view(error.what()).contains("string"), error.what());
    }
  });
}
