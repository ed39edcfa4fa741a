// Passes a job's output on to where ours goes, byte for byte, and keeps an excerpt.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "capture/output_excerpt.h"
#include "text/descriptor.h"

namespace gpurepro::inline capture {

class OutputRelay {
 public:
  // Where ours is a terminal the job gets one too, so that it buffers and draws as it would alone. Throws
  // std::system_error.
  explicit OutputRelay(bool all_to_error_stream);
  OutputRelay(const OutputRelay&) = delete;
  OutputRelay& operator=(const OutputRelay&) = delete;
  ~OutputRelay() { finish(); }

  // For a Launch.
  std::map<int, int> descriptors() const;

  // Once the job has its ends. The threads inherit the caller's blocked signals.
  void start();

  // Whether an open file, as /proc names it, is one of the job's ends.
  bool reads_from(const std::string& file) const;

  // Passes on what has been written by now, and stops.
  const OutputExcerpt& finish();

 private:
  struct Channel {
    int destination = 0;
    Descriptor ours;
    Descriptor jobs;
    std::string name;
  };

  static Channel open_channel(int destination);
  void pump(Channel& channel);
  void keep(std::string_view bytes, std::string& unfinished);

  std::vector<Channel> channels_;  // one if both streams go to the same place, which keeps their order
  std::vector<std::thread> threads_;
  std::atomic<bool> finishing_ = false;
  std::mutex mutex_;
  OutputExcerpt excerpt_;
};

}  // namespace gpurepro::inline capture
