#pragma once

// A rank only ever waits at a meeting, which any other meeting matches, or for operations that a
// meeting has shown all ranks to start. Ranks that go different ways thus get an error, not a hang.

#include <spool/train/internal/transport.hpp>
#include <string_view>
#include <vector>

namespace spool::distributed {

/// How many ranks a launcher has started, as far as the environment tells: 0 if there is no
/// launcher, and at least 1 if there is.
int launched_ranks();

/// Makes this process one of `transport`'s ranks until it exits. `transport` is never destroyed.
void join(Transport& transport);
bool has_joined();
/// Only if there are several ranks.
Transport& transport();

/// Returns once the operations of `lane` are done.
void wait_for(Lane lane);

/// Notes that this rank has left an exchange unfinished, so that no other can follow.
void fall_out_of_step();

/// The most bytes that a rank can bring to a meeting.
inline constexpr std::size_t kNoteBytes = 112;

/// Waits for all ranks, and fills `notes` with each one's `note`. `what` completes "rank 1 ...", a
/// line per fact. Unless it is the same everywhere, all ranks throw the first difference.
void meet(std::string_view what, const void* note = nullptr, void* notes = nullptr,
          std::size_t bytes = 0);

/// The same for notes of a plain type.
template <class Note>
  requires std::is_trivially_copyable_v<Note> && (sizeof(Note) <= kNoteBytes)
std::vector<Note> meet(std::string_view what, const Note& note) {
  std::vector<Note> notes(world_size(), note);
  meet(what, &note, notes.data(), sizeof note);
  return notes;
}

}  // namespace spool::distributed
