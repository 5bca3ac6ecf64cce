#pragma once

#include <spool/optim/adam.hpp>
#include <spool/optim/adaptive.hpp>
#include <spool/optim/clip.hpp>
#include <spool/optim/elementwise.hpp>
#include <spool/optim/lbfgs.hpp>
#include <spool/optim/lion.hpp>
#include <spool/optim/muon.hpp>
#include <spool/optim/one_cycle.hpp>
#include <spool/optim/optimizer.hpp>
#include <spool/optim/plateau.hpp>
#include <spool/optim/scheduler.hpp>
#include <spool/optim/schedules.hpp>
#include <spool/optim/settings.hpp>
#include <spool/optim/sgd.hpp>
#include <spool/optim/weight_average.hpp>
