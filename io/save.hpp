#pragma once

#include <concepts>
#include <filesystem>
#include <spool/autograd/state_dict.hpp>

namespace spool::io {

/// Anything that gives and takes its state as named tensors: a module, optimizer, schedule or
/// loader.
template <class T>
concept Stateful = requires(T& object, const T& constant, const StateDict& state) {
  { constant.state_dict() } -> std::convertible_to<StateDict>;
  object.load_state_dict(state);
};

/// Writes `state` to a .spool file. Whatever happens, `path` holds the whole of either the old file
/// or the new one, and on return the new one is on disk.
void save(const StateDict& state, const std::filesystem::path& path);

/// Writes `object`'s state in the same way.
template <Stateful T>
void save(const T& object, const std::filesystem::path& path) {
  io::save(object.state_dict(), path);
}

/// The tensors in a .spool file, row-major and without history. Throws if any of it is damaged.
StateDict load(const std::filesystem::path& path);

namespace detail {
void load_with(const std::filesystem::path& path,
               const std::function<void(const StateDict&)>& load_state_dict);
}  // namespace detail

/// Gives `object` the state in a .spool file. If the file is damaged or does not fit, this throws
/// and `object` is as it was.
template <Stateful T>
void load(T& object, const std::filesystem::path& path) {
  detail::load_with(path, [&](const StateDict& state) { object.load_state_dict(state); });
}

}  // namespace spool::io
