#include <spool/core/internal/check.hpp>
#include <spool/core/small_vector.hpp>

namespace spool {

void detail::throw_past_the_end(std::size_t index, std::size_t size) {
  fail("element {} of a list of {} was asked for", index, size);
}

}  // namespace spool
