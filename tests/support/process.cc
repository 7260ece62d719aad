#include "tests/support/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <sstream>
#include <thread>

namespace weft::test {

std::vector<nlohmann::json> Outcome::Lines() const {
  std::vector<nlohmann::json> lines;
  std::istringstream stream(out);
  for (std::string line; std::getline(stream, line);) lines.push_back(nlohmann::json::parse(line));
  return lines;
}

Process::Process(const Arguments& arguments) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, logs_.Write("out", "").c_str(),
                                   O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, logs_.Write("err", "").c_str(),
                                   O_WRONLY, 0);
  std::vector<char*> argv;
  for (const std::string& argument : arguments) argv.push_back(const_cast<char*>(argument.c_str()));
  argv.push_back(nullptr);
  const int error = posix_spawnp(&pid_, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::runtime_error("cannot run " + arguments[0]);
}

Process::~Process() {
  if (pid_ == 0) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
  // Nothing else would show what a sanitizer found in a server.
  EXPECT_THAT(ErrSoFar(), testing::Not(testing::HasSubstr("SUMMARY: ")));
}

Outcome Process::Wait() {
  int status = 0;
  waitpid(std::exchange(pid_, 0), &status, 0);
  return {.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          .out = OutSoFar(),
          .err = ErrSoFar()};
}

Outcome Process::Stop(int signal) {
  if (pid_ == 0) throw std::logic_error("the process has already ended");
  kill(pid_, signal);
  return Wait();
}

void WaitUntil(const std::function<bool()>& condition) {
  for (int waited = 0; !condition(); ++waited) {
    if (waited == 12000) throw std::runtime_error("waited a minute in vain");
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

Arguments TestServer::Command() const {
  Arguments command{ProgramPath("weftd"), "--data", data(), "--listen", address_, "--http",
                    "127.0.0.1:0"};
  command.insert(command.end(), flags_.begin(), flags_.end());
  return command;
}

void TestServer::Start(const Arguments& more) {
  Arguments command = Command();
  command.insert(command.end(), more.begin(), more.end());
  process_ = std::make_unique<Process>(command);
  WaitUntil([this] {
    const std::string log = process_->ErrSoFar();
    const auto after = [&](const std::string& mark) {
      const std::size_t at = log.find(mark) + mark.size();
      return log.substr(at, log.find_first_of("\"\n", at) - at);
    };
    if (log.contains("[error]")) throw std::runtime_error(log);
    if (!log.contains("listening on ") || !log.ends_with('\n')) return false;
    address_ = after("listening on ");
    url_ = after("the console is at ");
    return true;
  });
}

Outcome TestServer::Stop(int signal) { return process_->Stop(signal); }

double TestServer::Megabytes(const std::string& key) const {
  const std::string status = ReadBytes(fmt::format("/proc/{}/status", pid()));
  return std::stod(status.substr(status.find(key + ":") + key.size() + 1)) * 1024 / 1e6;
}

Arguments TestServer::WeftCommand(const Arguments& arguments) const {
  Arguments command{ProgramPath("weft"), "--server", address_};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return command;
}

std::vector<nlohmann::json> TestServer::Json(Arguments arguments) const {
  arguments.insert(arguments.begin(), "--json");
  const Outcome outcome = Weft(arguments);
  if (outcome.exit_code != 0) throw std::runtime_error("weft failed: " + outcome.err);
  return outcome.Lines();
}

}  // namespace weft::test
