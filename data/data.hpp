#pragma once

#include <spool/data/augment.hpp>
#include <spool/data/cifar.hpp>
#include <spool/data/collate.hpp>
#include <spool/data/csv.hpp>
#include <spool/data/dataset.hpp>
#include <spool/data/idx.hpp>
#include <spool/data/image.hpp>
#include <spool/data/image_folder.hpp>
#include <spool/data/loader.hpp>
#include <spool/data/mnist.hpp>
#include <spool/data/npy.hpp>
#include <spool/data/strings.hpp>
#include <spool/data/table_encoding.hpp>
#include <spool/data/text.hpp>
#include <spool/data/transform.hpp>
#include <spool/data/wrappers.hpp>
