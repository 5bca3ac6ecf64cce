#pragma once

#include <spool/data/collate.hpp>
#include <spool/data/dataset.hpp>
#include <spool/data/idx.hpp>
#include <spool/data/image.hpp>
#include <spool/data/loader.hpp>
#include <spool/data/mnist.hpp>
#include <spool/data/transform.hpp>
#include <spool/data/wrappers.hpp>
