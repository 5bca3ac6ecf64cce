#pragma once

#include <concepts>
#include <list>
#include <memory>
#include <spool/autograd/grad_mode.hpp>
#include <spool/autograd/state_dict.hpp>
#include <spool/nn/call.hpp>
#include <string>
#include <utility>
#include <vector>

namespace spool {
class ConvChain;
}

namespace spool::nn {

/// Things with their dotted paths, such as "encoder.2.weight", in order of registration.
template <class T>
using Named = std::vector<std::pair<std::string, T>>;

/// Options of Module::load_state_dict.
struct LoadOptions {
  bool strict = true;  ///< If false, names that only one side has are reported, not refused.
};

/// The names that a load left out.
struct IncompatibleKeys {
  std::vector<std::string> missing_keys;     ///< Only the module has them.
  std::vector<std::string> unexpected_keys;  ///< Only the given state has them.
};

/// A part of a model: it owns named parameters, buffers and child modules. Derive from Layer for
/// one tensor in and one out, and from Callable for any other forward. Modules move and never copy;
/// see clone().
class Module {
 public:
  /// Owns nothing yet, and is in training mode.
  Module();
  Module(Module&& other) noexcept;
  /// Takes over all that `other` owns, and keeps this module's place in its parent.
  Module& operator=(Module&& other) noexcept;
  virtual ~Module();

  /// The parameters of this module and all below it, frozen ones too. A shared one comes once.
  std::vector<Tensor> parameters() const;
  /// The same with their paths.
  Named<Tensor> named_parameters() const;
  /// The same for state that is not trained, such as running statistics.
  std::vector<Tensor> buffers() const;
  /// The same with their paths.
  Named<Tensor> named_buffers() const;
  /// The modules directly below this one.
  Named<Module*> named_children();
  Named<const Module*> named_children() const;
  /// This module, under the name "", and then all below it.
  Named<Module*> named_modules();
  Named<const Module*> named_modules() const;

  /// The name of the class, without namespaces.
  std::string type_name() const;
  /// The names that lead from the outermost module to this one: "encoder.2.conv".
  std::string path() const;
  /// This module as the M that it is. Throws if it is something else.
  template <std::derived_from<Module> M>
  M& as() {
    if (auto* module = dynamic_cast<M*>(this)) return *module;
    throw_is_not(typeid(M));
  }

  /// Sets the mode of this module and all below it. Modules start in training mode.
  void train(bool training = true);
  /// Sets eval mode: no dropout, and batch norm by its running statistics.
  void eval() { train(false); }
  /// False after eval().
  bool is_training() const { return training_; }

  /// Unfreezes or freezes all parameters. Frozen ones get no gradient, and optimizers skip them.
  void set_requires_grad(bool requires_grad = true);
  /// Drops the gradients of all parameters.
  void zero_grad();
  /// Converts floating-point parameters, gradients and buffers. Handles to them stay valid.
  void to(DType dtype);

  /// Parameters and buffers by path, a shared one under each of its names. The tensors share the
  /// module's elements, so they change as it trains.
  StateDict state_dict() const;
  /// Copies `state` into the parameters and buffers, converting between floating-point types. If
  /// anything does not match, throws an error that lists it all, and changes nothing.
  IncompatibleKeys load_state_dict(const StateDict& state, const LoadOptions& options = {});

  /// Runs `hook` before each call of this module.
  HookHandle register_forward_pre_hook(ForwardPreHook hook);
  /// Runs `hook` after each call of this module.
  HookHandle register_forward_hook(ForwardHook hook);
  /// Whether a hook is registered on this module itself.
  bool has_hooks() const { return !hooks_.empty(); }

 protected:
  /// Registers `value` as a parameter that requires a gradient, unless it is undefined. Assigning
  /// another parameter to the returned reference ties the two.
  Tensor& parameter(std::string name, Tensor value);
  /// Registers state that is not trained. Only a `persistent` buffer is in the state dictionary.
  Tensor& buffer(std::string name, Tensor value, bool persistent = true);

  /// Takes `module` as a child. The reference stays valid when this module moves.
  template <std::derived_from<Module> M>
  M& child(std::string name, M module) {
    return static_cast<M&>(
        adopt(std::move(name), std::make_unique<M>(std::move(module)), detail::factory_of<M>()));
  }

  /// Runs `forward()` as one call of this module on `inputs`. Every operator() goes through here:
  /// it runs the hooks, adds the module's path to errors, and notices unregistered layers.
  template <class Forward, class... Inputs>
  auto call(const Forward& forward, const Inputs&... inputs) {
    detail::Call scope(*this);
    try {
      if (scope.is_plain()) return forward();
      Tensors tensors;
      (detail::for_each_tensor(inputs, [&](const Tensor& x) { tensors.push_back(x); }), ...);
      scope.before(tensors);
      auto result = forward();
      Tensors outputs;
      detail::for_each_tensor(result, [&](Tensor& y) { outputs.push_back(std::move(y)); });
      scope.after(tensors, outputs);
      detail::for_each_tensor(result, [next = outputs.begin()](Tensor& y) mutable { y = *next++; });
      return result;
    } catch (const Error& error) {
      scope.rethrow(error);
    }
  }

  /// For clone(): a new module, constructed as this one was. A class whose constructor takes no
  /// arguments needs no override.
  virtual std::unique_ptr<Module> rebuild() const { return nullptr; }
  /// Whether this module itself, apart from its children, acts differently after eval().
  virtual bool depends_on_mode() const { return false; }

 private:
  friend class detail::Call;
  friend class HookHandle;
  friend struct detail::Tree;

  enum class Kind : std::uint8_t { Parameter, Buffer, TransientBuffer };
  struct Entry {
    std::string name;
    Kind kind;
    Tensor tensor;
  };
  struct Child {
    std::string name;
    std::unique_ptr<Module> module;
    detail::Factory factory;
  };

  Module& adopt(std::string name, std::unique_ptr<Module> module, detail::Factory factory);
  Tensor& add(std::string name, Kind kind, Tensor value);
  void check_name(const std::string& name) const;
  void take(Module& other);
  [[noreturn]] void throw_is_not(const std::type_info& type) const;

  std::list<Entry> entries_;  // A list, since layers hold references to its tensors.
  std::vector<Child> children_;
  std::vector<std::shared_ptr<detail::Hook>> hooks_;
  std::shared_ptr<detail::Usage> usage_;
  Module* parent_ = nullptr;
  bool training_ = true;
};

/// A module with one tensor in and one out. Override forward(), and call the layer as `layer(x)`.
class Layer : public Module {
 public:
  /// What the layer computes. Run it as `layer(x)`, which adds hooks and checks.
  virtual Tensor forward(const Tensor& x) = 0;

  /// Runs forward() and the hooks. An error from inside names the layer's path.
  Tensor operator()(const Tensor& x);

 protected:
  /// What Sequential may assume about a layer, to fuse it with its neighbours.
  enum class Role : std::uint8_t {
    Other,
    ReLU,
    AbsorbsReLU,       ///< Overrides forward_with_relu().
    CommutesWithReLU,  ///< Gives the same result before a ReLU as after it, and a smaller tensor.
  };
  /// Which of those this layer is.
  virtual Role role() const { return Role::Other; }
  /// relu(forward(x)).
  virtual Tensor forward_with_relu(const Tensor& x);
  /// Adds forward() to `chain` if that takes it. Only layers with a role are asked.
  virtual bool join(ConvChain& /*chain*/) { return false; }

  /// `role` if this is an M itself. A subclass may compute anything, and is never fused.
  template <class M>
  Role if_exactly(Role role) const {
    return typeid(*this) == typeid(M) ? role : Role::Other;
  }

 private:
  friend class Sequential;
};

/// A module whose forward() has any arguments and returns anything: `struct Net : Callable<Net>`.
/// Call it as `net(a, b)`. Hooks see tensors that are passed or returned alone, or in tuples,
/// containers and optionals.
template <class Self>
class Callable : public Module {
 public:
  /// Runs forward(), with hooks and checks.
  template <class... Args>
  auto operator()(Args&&... args) {
    return call([&] { return static_cast<Self&>(*this).forward(std::forward<Args>(args)...); },
                args...);
  }
};

}  // namespace spool::nn
