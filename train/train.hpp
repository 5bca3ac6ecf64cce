#pragma once

#include <spool/train/checkpoint.hpp>
#include <spool/train/confusion.hpp>
#include <spool/train/data_parallel.hpp>
#include <spool/train/distributed.hpp>
#include <spool/train/distributed_scores.hpp>
#include <spool/train/evaluate.hpp>
#include <spool/train/history.hpp>
#include <spool/train/interrupt.hpp>
#include <spool/train/metrics.hpp>
#include <spool/train/monitors.hpp>
#include <spool/train/progress.hpp>
#include <spool/train/report.hpp>
#include <spool/train/run_folder.hpp>
#include <spool/train/step.hpp>
#include <spool/train/tensorboard.hpp>
#include <spool/train/trainer.hpp>
