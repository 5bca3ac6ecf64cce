// The test cases in this folder run on every rank of a job that ../distributed_test.cpp starts.

#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <spool/train/distributed.hpp>

int main(int argc, char** argv) {
  spool::distributed::init();
  return doctest::Context(argc, argv).run();
}
