#pragma once

// The extension chooses the format: .safetensors, .npz, .npy for one tensor, and otherwise .spool.

#include <concepts>
#include <filesystem>
#include <spool/autograd/state_dict.hpp>
#include <spool/nn/module.hpp>

namespace spool::io {

/// Anything that gives and takes its state as named tensors: a module, optimizer, schedule or
/// loader.
template <class T>
concept Stateful = requires(T& object, const T& constant, const StateDict& state) {
  { constant.state_dict() } -> std::convertible_to<StateDict>;
  object.load_state_dict(state);
};

/// Options of reading a whole file.
struct ReadOptions {
  /// A .npz whose compressed arrays would take more memory is refused. The default is 8 GiB.
  int64_t max_inflated_bytes = int64_t{8} << 30;
};

/// Options of loading a file into a module. Either one makes the load partial.
struct LoadOptions {
  bool strict = true;  ///< If false, names that only one side has are reported, not refused.
  bool ignore_mismatched_sizes = false;  ///< The same for a tensor of another shape.
};

/// The names that a partial load left out.
struct Skipped : nn::IncompatibleKeys {
  std::vector<std::string> mismatched_keys;  ///< Both sides have them, in different shapes.
};

namespace detail {

struct Loadable {
  std::function<StateDict()> in_place_state;
  std::function<void(const StateDict&)> load_state_dict;
};

void save_tensor(const Tensor& tensor, const std::filesystem::path& path);
StateDict load_prefixed(const std::filesystem::path& path, std::string_view prefix,
                        const ReadOptions& options = {});
void load_object(const Loadable& object, const std::filesystem::path& path);
Skipped load_module(nn::Module& module, const std::filesystem::path& path,
                    const LoadOptions& options);

// A module that has not replaced load_state_dict with one of its own.
template <class T>
concept PlainModule =
    std::same_as<decltype(&T::load_state_dict), decltype(&nn::Module::load_state_dict)>;

}  // namespace detail

/// The tensors of `object` that load() fills straight from a file, by their names in its state: all
/// of a module's, and of another type those that its method `in_place_state()` lists, if it has
/// one. Its load_state_dict() is then given these in place of the file's, and must not go by their
/// values. After that the method is asked again, so before it may list a stand-in for one still to
/// be made.
template <Stateful T>
StateDict in_place_state(const T& object) {
  if constexpr (detail::PlainModule<T>) {
    return object.nn::Module::state_dict();
  } else if constexpr (requires { object.in_place_state(); }) {
    return object.in_place_state();
  } else {
    return {};
  }
}

/// Writes `state`. Whatever happens, `path` holds the whole of either the old file or the new one,
/// and on return the new one is on disk.
void save(const StateDict& state, const std::filesystem::path& path);

/// Writes `object`'s state in the same way.
template <Stateful T>
void save(const T& object, const std::filesystem::path& path) {
  io::save(object.state_dict(), path);
}

/// Writes one tensor in the same way. A format that has names calls it "arr_0".
template <std::derived_from<Tensor> T>
void save(const T& tensor, const std::filesystem::path& path) {
  detail::save_tensor(tensor, path);
}

/// The tensors in a file, row-major and without history. Throws if any of it is damaged.
StateDict load(const std::filesystem::path& path, const ReadOptions& options = {});

/// The tensor in a .npy file, or in any other that holds just one.
Tensor load_tensor(const std::filesystem::path& path, const ReadOptions& options = {});

/// Gives `object` the state in a file. If the file is damaged or does not fit, this throws and
/// `object` is as it was.
template <Stateful T>
  requires(!detail::PlainModule<T>)
void load(T& object, const std::filesystem::path& path) {
  detail::load_object({[&] { return io::in_place_state(object); },
                       [&](const StateDict& state) { object.load_state_dict(state); }},
                      path);
}

/// The same for a module, which can also be loaded in part. Returns what that left out.
template <detail::PlainModule T>
Skipped load(T& module, const std::filesystem::path& path, const LoadOptions& options = {}) {
  return detail::load_module(module, path, options);
}

}  // namespace spool::io
