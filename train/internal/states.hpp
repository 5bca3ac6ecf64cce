#pragma once

// Several states in one, each under a name and a dot.

#include <spool/autograd/state_dict.hpp>

namespace spool {

void add_part(StateDict& whole, std::string_view name, const StateDict& part);

/// What add_part() added under `name`; empty if nothing.
StateDict part_of(const StateDict& whole, std::string_view name);

/// A copy of `state` that loading `next` leaves as it is. It shares what `next` only gives back.
StateDict snapshot(StateDict state, const StateDict& next = {});

}  // namespace spool
