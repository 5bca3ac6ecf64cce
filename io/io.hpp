#pragma once

#include <spool/io/save.hpp>
