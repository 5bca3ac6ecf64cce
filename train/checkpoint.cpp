#include <set>
#include <spool/core/generator.hpp>
#include <spool/core/internal/check.hpp>
#include <spool/ops/create.hpp>
#include <spool/train/checkpoint.hpp>
#include <spool/train/internal/states.hpp>

namespace spool {
namespace {

// Some parts have no tensors at times, so the names of all are recorded beside the settings.
constexpr std::string_view kSettings = "settings";
constexpr const char* kParts = "the list of parts";

StateDict random_state() {
  const auto [seed, index] = default_generator().state();
  return {{"stream", tensor({static_cast<int64_t>(seed), static_cast<int64_t>(index)})}};
}

void set_random_state(const StateDict& state) {
  const auto found = state.find("stream");
  check(found != state.end() && found->second.numel() == 2, "the random state is missing");
  const std::vector<int64_t> stream = found->second.to_vector<int64_t>();
  default_generator().set_state(
      {static_cast<std::uint64_t>(stream[0]), static_cast<std::uint64_t>(stream[1])});
}

RunSettings saved_settings(const StateDict& state) {
  RunSettings settings;
  for (const auto& [name, value] : part_of(state, kSettings)) {
    const std::vector<uint8_t> bytes = value.to_vector<uint8_t>();
    settings.emplace(name, std::string(bytes.begin(), bytes.end()));
  }
  check(settings.contains(kParts), "it is not a checkpoint");
  return settings;
}

}  // namespace

Checkpoint::Checkpoint(RunSettings settings) : settings_(std::move(settings)) {
  add("random", Part{random_state, set_random_state, [] { return StateDict(); }});
}

Checkpoint& Checkpoint::add(const std::string& name, Part part) {
  check(!name.empty() && !name.contains('.'), "Checkpoint: the name '{}' is empty or has a dot",
        name);
  check(name != kSettings && parts_.emplace(name, std::move(part)).second,
        "Checkpoint: the name '{}' is taken", name);
  std::string names;
  for (const auto& [each, unused] : parts_) names += (names.empty() ? "" : ", ") + each;
  set(kParts, names);
  return *this;
}

StateDict Checkpoint::state_dict() const {
  StateDict state;
  for (const auto& [name, text] : settings_) {
    add_part(state, kSettings, {{name, tensor(std::vector<uint8_t>(text.begin(), text.end()))}});
  }
  for (const auto& [name, part] : parts_) add_part(state, name, part.get());
  return state;
}

StateDict Checkpoint::in_place_state() const {
  StateDict state;
  for (const auto& [name, part] : parts_) add_part(state, name, part.in_place());
  return state;
}

void Checkpoint::check_same_run(const StateDict& state) const {
  const RunSettings saved = saved_settings(state);
  std::set<std::string_view> names;
  for (const RunSettings* side : {&saved, &settings_}) {
    for (const auto& [name, text] : *side) names.insert(name);
  }
  std::string changes;
  for (const std::string_view name : names) {
    const auto value_in = [&](const RunSettings& side) {
      const auto found = side.find(name);
      return found == side.end() ? "not set" : "'" + found->second + "'";
    };
    if (value_in(saved) == value_in(settings_)) continue;
    changes +=
        format_message("\n  {} was {}, and is now {}", name, value_in(saved), value_in(settings_));
  }
  check(changes.empty(), "the run had other settings. Go back to them, or start a new run:{}",
        changes);
}

void Checkpoint::load_state_dict(const StateDict& state) {
  check_same_run(state);
  std::vector<std::pair<const Part*, StateDict>> undo;
  for (const auto& [name, part] : parts_) {
    try {
      const StateDict given = part_of(state, name);
      StateDict before = snapshot(part.get(), given);
      part.set(given);
      undo.emplace_back(&part, std::move(before));
    } catch (const std::runtime_error& error) {
      for (const auto& [loaded, before] : undo) loaded->set(before);
      fail("its {} does not fit: {}", name, error.what());
    }
  }
}

StateDict Checkpoint::read_part(const std::filesystem::path& path, std::string_view name) {
  StateDict part = part_of(io::detail::load_prefixed(path, std::string(name) + '.'), name);
  check(!part.empty(), "cannot load '{}': it has no part called '{}'", path.string(), name);
  return part;
}

}  // namespace spool
