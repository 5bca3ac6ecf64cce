#include <array>
#include <spool/core/internal/pool.hpp>
#include <spool/core/recycler.hpp>
#include <utility>

namespace spool::detail {
namespace {

constexpr std::size_t kStep = 64;
constexpr std::size_t kClasses = 32;
constexpr std::size_t kKeptBytes = std::size_t{4} << 20;

struct Spare {
  Spare* next;
};

// Without a destructor, since tensors can outlive any other object of their thread.
constinit thread_local struct {
  std::array<Spare*, kClasses> lists{};
  std::size_t room = 0;
  bool was_opened = false;
} spares;

struct SpareOwner {
  SpareOwner() { spares.room = kKeptBytes; }
  SpareOwner(const SpareOwner&) = delete;
  SpareOwner& operator=(const SpareOwner&) = delete;
  ~SpareOwner() {
    for (Spare*& list : spares.lists) {
      while (list != nullptr) operator delete(std::exchange(list, list->next));
    }
    spares.room = 0;
  }
};

std::size_t class_of(std::size_t bytes) { return (bytes + kStep - 1) / kStep; }

}  // namespace

void* take_recycled(std::size_t bytes) {
  const std::size_t size_class = class_of(bytes);
  if (size_class < kClasses && spares.lists[size_class] != nullptr) {
    spares.room += size_class * kStep;
    return std::exchange(spares.lists[size_class], spares.lists[size_class]->next);
  }
  if (kPooling && !std::exchange(spares.was_opened, true)) {
    thread_local const SpareOwner owner;
  }
  return operator new(size_class * kStep);
}

void recycle(void* object, std::size_t bytes) noexcept {
  const std::size_t size_class = class_of(bytes);
  if (size_class >= kClasses || size_class * kStep > spares.room) return operator delete(object);
  spares.room -= size_class * kStep;
  spares.lists[size_class] = new (object) Spare{spares.lists[size_class]};
}

}  // namespace spool::detail
