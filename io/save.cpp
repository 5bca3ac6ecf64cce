#include <spool/core/internal/files.hpp>
#include <spool/core/internal/log.hpp>
#include <spool/io/internal/formats.hpp>
#include <spool/io/save.hpp>
#include <spool/nn/internal/load.hpp>
#include <spool/nn/internal/tree.hpp>

namespace spool::io {
namespace {

// Nothing is written until the names and shapes fit and all that is needed has been verified.
Skipped fill(nn::Module& module, Archive& archive, const LoadOptions& options) {
  const auto& index = archive.index();
  StateDict targets = nn::detail::Tree::state(module);
  StateDict described;  // Shapes and dtypes without elements.
  std::vector<std::string> mismatched;
  for (const auto& [name, entry] : index) {
    const auto target = targets.find(name);
    if (target == targets.end()) {
      if (name != entry.name) continue;  // Other metadata can look like an alias.
    } else if (options.ignore_mismatched_sizes && target->second.shape() != entry.shape) {
      mismatched.push_back(name);
      targets.erase(target);
      continue;
    }
    described.emplace(name, Array::borrow(nullptr, entry.shape, contiguous_strides(entry.shape),
                                          entry.encoding.dtype));
  }
  const auto [keys, names] =
      nn::detail::match(module.type_name(), targets, described, {.strict = options.strict},
                        [&](const std::string& a, const std::string& b, DType dtype) {
                          return archive.differ(index.at(a), index.at(b), dtype);
                        });
  check(!names.empty() || (targets.empty() && mismatched.empty()),
        "none of its {} tensors has a name and shape that {} has", index.size(),
        module.type_name());

  for (const std::string& name : names) archive.verify(index.at(name));
  try {
    for (const std::string& name : names) {
      const Array& target = targets.at(name).array();
      target.mark_written();
      archive.read_verified(index.at(name), target);
    }
  } catch (const std::runtime_error& error) {
    fail("it changed or its disk failed while it was read, so {} is only partly loaded: {}",
         module.type_name(), error.what());
  }
  return {keys, mismatched};
}

}  // namespace

void save(const StateDict& state, const std::filesystem::path& path) {
  naming_file("cannot save", path, [&] { write_archive(state, path); });
  log_message(LogLevel::Debug, "saved {} tensors to {}", state.size(), path.string());
}

void detail::save_tensor(const Tensor& tensor, const std::filesystem::path& path) {
  save({{kUnnamed, tensor}}, path);
}

StateDict load(const std::filesystem::path& path, const ReadOptions& options) {
  StateDict state;
  naming_file("cannot load", path, [&] {
    const std::unique_ptr<Archive> archive = open_archive(path);
    check(archive->inflated_bytes() <= options.max_inflated_bytes,
          "it inflates to {} bytes, past the limit of {}; raise max_inflated_bytes",
          archive->inflated_bytes(), options.max_inflated_bytes);
    state = archive->read_all();
  });
  log_message(LogLevel::Debug, "loaded {} tensors from {}", state.size(), path.string());
  return state;
}

Tensor load_tensor(const std::filesystem::path& path, const ReadOptions& options) {
  const StateDict state = load(path, options);
  check(state.size() == 1, "cannot load '{}' as one tensor: it holds {}, which io::load gives",
        path.string(), state.size());
  return state.begin()->second;
}

void detail::load_with(const std::filesystem::path& path,
                       const std::function<void(const StateDict&)>& load_state_dict) {
  const StateDict state = load(path);
  naming_file("cannot load", path, [&] { load_state_dict(state); });
}

Skipped detail::load_module(nn::Module& module, const std::filesystem::path& path,
                            const LoadOptions& options) {
  Skipped skipped;
  naming_file("cannot load", path, [&] { skipped = fill(module, *open_archive(path), options); });
  log_message(LogLevel::Debug, "loaded {} from {}", module.type_name(), path.string());
  return skipped;
}

}  // namespace spool::io
