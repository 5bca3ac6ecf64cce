#pragma once

#include <spool/data/dataset.hpp>
#include <spool/data/idx.hpp>
#include <spool/data/loader.hpp>
#include <spool/data/mnist.hpp>
