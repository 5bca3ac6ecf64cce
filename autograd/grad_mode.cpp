#include <spool/autograd/grad_mode.hpp>
#include <utility>

namespace spool {
namespace {

thread_local bool grad_enabled = true;

}  // namespace

bool is_grad_enabled() { return grad_enabled; }

GradMode::GradMode(bool enabled) : was_enabled_(std::exchange(grad_enabled, enabled)) {}

GradMode::~GradMode() { grad_enabled = was_enabled_; }

}  // namespace spool
