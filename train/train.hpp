#pragma once

#include <spool/train/progress.hpp>
