#pragma once

#include <spool/core/generator.hpp>

namespace spool {

/// For a scope, makes `generator` what default_generator() returns on this thread.
class LocalGenerator {
 public:
  explicit LocalGenerator(Generator& generator);
  LocalGenerator(const LocalGenerator&) = delete;
  LocalGenerator& operator=(const LocalGenerator&) = delete;
  ~LocalGenerator();

 private:
  Generator* outer_;
};

}  // namespace spool
