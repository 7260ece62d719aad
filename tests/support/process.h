// Runs the real programs.
#pragma once

#include <sys/types.h>

#include <memory>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "tests/support/fixtures.h"

namespace weft::test {

using Arguments = std::vector<std::string>;

struct Outcome {
  int exit_code = 0;  // 128 + the signal, if one ended it.
  std::string out, err;

  std::vector<nlohmann::json> Lines() const;
};

// Killed, if it is still running, when this is destroyed.
class Process {
 public:
  explicit Process(const Arguments& arguments);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  pid_t pid() const { return pid_; }
  std::string OutSoFar() const { return ReadBytes(logs_ / "out"); }
  std::string ErrSoFar() const { return ReadBytes(logs_ / "err"); }
  Outcome Wait();
  Outcome Stop(int signal);

 private:
  TempDir logs_;
  pid_t pid_ = 0;
};

inline Outcome RunProgram(const Arguments& arguments) { return Process(arguments).Wait(); }

// Polls for up to a minute, and throws if `condition` never holds.
void WaitUntil(const std::function<bool()>& condition);

// A weftd of its own, on loopback and with a temporary data folder.
class TestServer {
 public:
  // `data` takes the place of the temporary folder.
  explicit TestServer(Arguments flags = {}, const Path& data = {})
      : flags_(std::move(flags)), data_(data.empty() ? own_data_.path() : data) {
    Start();
  }

  // After a Stop, on the same data and port. `more` are flags for this start alone.
  void Start(const Arguments& more = {});
  // The next start takes any free port instead.
  void LetGoOfPort() { address_ = "127.0.0.1:0"; }
  Outcome Stop(int signal);

  const std::string& address() const { return address_; }
  // Of its HTTP port.
  const std::string& url() const { return url_; }
  const Path& data() const { return data_; }
  pid_t pid() const { return process_->pid(); }
  std::string Log() const { return process_->ErrSoFar(); }

  // A figure of the server's memory, such as VmRSS, or VmHWM for its peak.
  double Megabytes(const std::string& key) const;

  Arguments Command() const;
  Arguments WeftCommand(const Arguments& arguments) const;
  Outcome Weft(const Arguments& arguments) const { return RunProgram(WeftCommand(arguments)); }
  // The lines of a `weft --json` that must succeed.
  std::vector<nlohmann::json> Json(Arguments arguments) const;

 private:
  Arguments flags_;
  TempDir own_data_;
  Path data_;
  std::unique_ptr<Process> process_;
  std::string address_ = "127.0.0.1:0", url_;
};

}  // namespace weft::test
