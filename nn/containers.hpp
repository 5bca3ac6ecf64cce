#pragma once

// Modules that only hold others. The module that owns one decides how to call its contents.

#include <iterator>
#include <spool/nn/module.hpp>

namespace spool::nn {
namespace detail {

/// Goes through pointers to modules, and gives each as an M.
template <class M>
struct Iterator {
  using value_type = M;
  using difference_type = std::ptrdiff_t;

  M& operator*() const { return static_cast<M&>(**position); }
  Iterator& operator++() { return *this = {position + 1}; }
  Iterator operator++(int) { return {position++}; }
  bool operator==(const Iterator&) const = default;

  Module* const* position = nullptr;
};

/// What lists and dictionaries share, whatever they hold.
class Container : public Module {
 public:
  int64_t size() const { return std::ssize(modules_); }
  bool empty() const { return modules_.empty(); }

 protected:
  template <class M>
  M& hold(std::string name, M module) {
    M& added = child(name, std::move(module));
    modules_.push_back(&added);
    names_.push_back(std::move(name));
    return added;
  }
  const std::vector<Module*>& modules() const { return modules_; }
  const std::vector<std::string>& names() const { return names_; }
  Module& find(int64_t index) const;
  Module& find(std::string_view name) const;
  /// For rebuild(): fills the empty `copy` with rebuilt modules.
  std::unique_ptr<Module> refill(std::unique_ptr<Container> copy) const;

 private:
  std::vector<Module*> modules_;
  std::vector<std::string> names_;
};

}  // namespace detail

/// A list of modules that are, or derive from, M. They are named "0", "1" and so on.
template <std::derived_from<Module> M = Layer>
class ModuleList : public detail::Container {
 public:
  ModuleList() = default;
  /// Holds make(0), make(1), ..., make(count - 1).
  template <std::invocable<int64_t> Make>
  ModuleList(int64_t count, Make make) {
    for (int64_t i = 0; i < count; ++i) push_back(make(i));
  }

  /// Appends `module`, and returns it.
  template <std::derived_from<M> Added>
  Added& push_back(Added module) {
    return hold(std::to_string(size()), std::move(module));
  }

  /// The module at `index`, which may count from the end.
  M& operator[](int64_t index) const { return static_cast<M&>(find(index)); }
  /// The modules, in order.
  detail::Iterator<M> begin() const { return {modules().data()}; }
  detail::Iterator<M> end() const { return {modules().data() + size()}; }

 protected:
  std::unique_ptr<Module> rebuild() const override {
    return refill(std::make_unique<ModuleList>());
  }
};

/// Modules by name, in order of insertion. They are, or derive from, M.
template <std::derived_from<Module> M = Layer>
class ModuleDict : public detail::Container {
 public:
  /// Adds `module` under a new `key`, and returns it.
  template <std::derived_from<M> Added>
  Added& insert(std::string key, Added module) {
    return hold(std::move(key), std::move(module));
  }

  /// The module under `key`. Throws if there is none.
  M& operator[](std::string_view key) const { return static_cast<M&>(find(key)); }
  /// Whether a module has this key.
  bool contains(std::string_view key) const { return std::ranges::contains(keys(), key); }
  /// The keys, in order of insertion.
  const std::vector<std::string>& keys() const { return names(); }

 protected:
  std::unique_ptr<Module> rebuild() const override {
    return refill(std::make_unique<ModuleDict>());
  }
};

}  // namespace spool::nn
