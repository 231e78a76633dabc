#include "check/pool/pool_observer.hpp"

#include <algorithm>

#include "trace/tracer.hpp"

namespace ctlpool::check {

PoolObserver* PoolObserver::active_ = nullptr;

PoolObserver::PoolObserver(trace::Tracer& tracer) : tracer_(tracer) {
  pools_.reserve(most_pools); // models hold references to them
  active_ = this;
}

PoolObserver::~PoolObserver() { active_ = nullptr; }

void PoolObserver::keep_notes_in(std::span<PoolNotes> notes) {
  notes_ = notes;
  for (PoolNotes& each : notes.subspan(pools_.size())) pools_.emplace_back(*this, each);
}

void PoolObserver::add_pools_to(engine::ObserverMemory& memory) const {
  for (const PoolNotes& each : notes_) {
    memory.whole.push_back(std::as_bytes(std::span(&each.pool, 1)));
    memory.threads.push_back(each.threads.bytes());
  }
}

void PoolObserver::begin_run(engine::Control& control, bool traced) {
  control_ = &control;
  traced_ = traced;
  std::ranges::fill(notes_, PoolNotes{});
  workers_named_ = 0;
  is_looking_ = false;
  if (traced) tracer_.restart();
}

std::string PoolObserver::thread_name(int slot) const {
  return traced_ ? tracer_.name_of(slot) : "a thread";
}

void PoolObserver::name_own_thread(const std::function<std::string()>& name) {
  const auto name_it = [&] { tracer_.name_thread(control_->current_thread(), name()); };
  if (traced_) control_->run_as_host(std::cref(name_it));
}

void PoolObserver::write_note(const std::function<std::string()>& describe) {
  const auto write = [&] {
    show_queue();
    tracer_.add_note(control_->current_thread(), describe());
  };
  control_->run_as_host(std::cref(write));
}

void PoolObserver::fail_on(const std::function<std::optional<Complaint>()>& find) {
  std::optional<Complaint> complaint;
  const auto look = [&] { complaint = find(); };
  control_->run_as_host(std::cref(look));
  if (complaint) require(false, complaint->property, [&] { return std::move(complaint->message); });
}

std::optional<engine::Fault> PoolObserver::fault_for(std::optional<Complaint> complaint) {
  if (!complaint) return std::nullopt;
  return engine::Fault{.kind = engine::FaultKind::observed,
                       .code = static_cast<int>(complaint->property),
                       .message = std::move(complaint->message)};
}

} // namespace ctlpool::check
