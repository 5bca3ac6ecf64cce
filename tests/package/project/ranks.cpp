// A user's program that links the part for several ranks.

#include <spool/train/distributed.hpp>

int main() {
  spool::distributed::init();
  return spool::distributed::rank();
}
