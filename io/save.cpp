#include <spool/core/internal/files.hpp>
#include <spool/core/internal/log.hpp>
#include <spool/io/internal/formats.hpp>
#include <spool/io/save.hpp>
#include <spool/nn/internal/load.hpp>
#include <spool/nn/internal/tree.hpp>

namespace spool::io {
namespace {

using Names = std::vector<std::string>;

StateDict read_within_limit(Archive& archive, FunctionRef<bool(const std::string&)> wanted,
                            const ReadOptions& options = {}) {
  check(archive.inflated_bytes() <= options.max_inflated_bytes,
        "it inflates to {} bytes, past the limit of {}; raise max_inflated_bytes",
        archive.inflated_bytes(), options.max_inflated_bytes);
  return archive.read_all(wanted);
}

// A shape and a dtype without elements.
Tensor outline_of(const Entry& entry) {
  return Tensor(
      Array::borrow(nullptr, entry.shape, contiguous_strides(entry.shape), entry.encoding.dtype));
}

// Throws unless the tensors that are `described` fit `targets`, and those needed are undamaged.
nn::detail::Match verified_match(std::string_view owner, const StateDict& targets,
                                 const StateDict& described, Archive& archive,
                                 const nn::LoadOptions& options) {
  const auto& index = archive.index();
  const auto differ = [&](const std::string& a, const std::string& b, DType dtype) {
    return archive.differ(index.at(a), index.at(b), dtype);
  };
  nn::detail::Match match = nn::detail::match(owner, targets, described, options, differ);
  for (const std::string& name : match.names) archive.verify(index.at(name));
  return match;
}

void fill(const StateDict& targets, const Names& verified, Archive& archive) try {
  for (const std::string& name : verified) {
    const Array& target = targets.at(name).array();
    target.mark_written();
    archive.read_verified(archive.index().at(name), target);
  }
} catch (const std::runtime_error& error) {
  fail("it changed or its disk failed while it was read, so it is only partly loaded: {}",
       error.what());
}

Skipped fill_module(nn::Module& module, Archive& archive, const LoadOptions& options) {
  const auto& index = archive.index();
  StateDict targets = nn::detail::Tree::state(module);
  StateDict described;
  Names mismatched;
  for (const auto& [name, entry] : index) {
    const auto target = targets.find(name);
    if (target == targets.end()) {
      if (name != entry.name) continue;  // Other metadata can look like an alias.
    } else if (options.ignore_mismatched_sizes && target->second.shape() != entry.shape) {
      mismatched.push_back(name);
      targets.erase(target);
      continue;
    }
    described.emplace(name, outline_of(entry));
  }
  const auto [keys, names] =
      verified_match(module.type_name(), targets, described, archive, {.strict = options.strict});
  check(!names.empty() || (targets.empty() && mismatched.empty()),
        "none of its {} tensors has a name and shape that {} has", index.size(),
        module.type_name());
  fill(targets, names, archive);
  return {keys, mismatched};
}

// The object loads a state in which its own tensors stand for the file's. Only once it has accepted
// that are they overwritten. What does not fit is read whole, for the object to complain of.
void fill_object(const detail::Loadable& object, Archive& archive) {
  StateDict own = object.in_place_state();
  StateDict described;
  for (const auto& [name, entry] : archive.index()) {
    const auto found = own.find(name);
    if (found != own.end() && found->second.shape() == entry.shape)
      described[name] = outline_of(entry);
  }
  std::erase_if(own, [&](const auto& each) { return !described.contains(each.first); });
  const Names names = verified_match("io::load", own, described, archive, {}).names;

  StateDict state =
      read_within_limit(archive, [&](const std::string& name) { return !own.contains(name); });
  state.merge(own);
  object.load_state_dict(state);
  fill(object.in_place_state(), names, archive);
}

}  // namespace

void save(const StateDict& state, const std::filesystem::path& path) {
  naming_file("cannot save", path, [&] { write_archive(state, path); });
  log_message(LogLevel::Debug, "saved {} tensors to {}", state.size(), path.string());
}

void detail::save_tensor(const Tensor& tensor, const std::filesystem::path& path) {
  save({{kUnnamed, tensor}}, path);
}

StateDict detail::load_prefixed(const std::filesystem::path& path, std::string_view prefix,
                                const ReadOptions& options) {
  StateDict state;
  naming_file("cannot load", path, [&] {
    const auto wanted = [&](const std::string& name) { return name.starts_with(prefix); };
    state = read_within_limit(*open_archive(path), wanted, options);
  });
  log_message(LogLevel::Debug, "loaded {} tensors from {}", state.size(), path.string());
  return state;
}

StateDict load(const std::filesystem::path& path, const ReadOptions& options) {
  return detail::load_prefixed(path, "", options);
}

Tensor load_tensor(const std::filesystem::path& path, const ReadOptions& options) {
  const StateDict state = load(path, options);
  check(state.size() == 1, "cannot load '{}' as one tensor: it holds {}, which io::load gives",
        path.string(), state.size());
  return state.begin()->second;
}

void detail::load_object(const Loadable& object, const std::filesystem::path& path) {
  naming_file("cannot load", path, [&] { fill_object(object, *open_archive(path)); });
  log_message(LogLevel::Debug, "loaded a state from {}", path.string());
}

Skipped detail::load_module(nn::Module& module, const std::filesystem::path& path,
                            const LoadOptions& options) {
  Skipped skipped;
  naming_file("cannot load", path,
              [&] { skipped = fill_module(module, *open_archive(path), options); });
  log_message(LogLevel::Debug, "loaded {} from {}", module.type_name(), path.string());
  return skipped;
}

}  // namespace spool::io
