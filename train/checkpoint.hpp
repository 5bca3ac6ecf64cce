#pragma once

#include <functional>
#include <map>
#include <spool/io/save.hpp>
#include <string>

namespace spool {

/// What a run depends on and must not change when it resumes, as text by name: {{"--lr", "0.01"}}.
using RunSettings = std::map<std::string, std::string, std::less<>>;

/// The state of a run as one thing for io::save() and io::load(): that of the default random
/// generator, and of whatever is added.
class Checkpoint {
 public:
  /// A saved state is refused unless it has the same `settings`.
  explicit Checkpoint(RunSettings settings = {});

  /// Includes `object`, which must outlive this, under a `name` that has no dot.
  template <io::Stateful T>
  Checkpoint& add(const std::string& name, T& object) {
    return add(name, Part{[&object] { return object.state_dict(); },
                          [&object](const StateDict& state) { object.load_state_dict(state); },
                          [&object] { return io::in_place_state(object); }});
  }
  /// Adds a setting that a saved state must match, or changes its value.
  void set(const std::string& name, std::string value) { settings_[name] = std::move(value); }

  /// Each part's tensors, shared and named "part.name", and the settings as "settings.name".
  StateDict state_dict() const;
  /// Restores everything. If a setting differs or a part does not fit, throws an error that says
  /// how, and changes nothing.
  void load_state_dict(const StateDict& state);
  /// The parts' tensors that io::load() fills straight from a file: see io::in_place_state().
  StateDict in_place_state() const;

  /// One part of a saved checkpoint, such as "model", for that object's load_state_dict().
  static StateDict read_part(const std::filesystem::path& path, std::string_view name);

 private:
  struct Part {
    std::function<StateDict()> get;
    std::function<void(const StateDict&)> set;
    std::function<StateDict()> in_place;
  };

  Checkpoint& add(const std::string& name, Part part);
  void check_same_run(const StateDict& state) const;

  RunSettings settings_;
  std::map<std::string, Part, std::less<>> parts_;
};

}  // namespace spool
