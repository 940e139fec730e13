#include "runtime/process/keeper/leaving_outputs.hpp"

#include <algorithm>
#include <filesystem>

#include "runtime/process/failures.hpp"
#include "runtime/process/paths.hpp"

namespace troupe::process {
namespace {

/// A URL stands for one file, so a folder gives way to the files in it.
std::vector<input_file> single_files(const input_file& listed) {
  namespace fs = std::filesystem;
  if (std::error_code missing; !fs::is_directory(fs::symlink_status(listed.path, missing))) return {listed};
  std::vector<input_file> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(listed.path)) {
    if (fs::is_directory(entry.symlink_status()) || fs::is_other(entry.symlink_status())) continue;
    files.push_back(
        {entry.path(), join_path(listed.name, entry.path().lexically_relative(listed.path).native())});
  }
  return files;
}

}  // namespace

leaving_outputs::leaving_outputs(std::vector<input_file> files, const output_selection& selection,
                                 const std::string& sandbox, const url_options& for_urls)
    : for_stream_(std::move(files)) {
  if (selection.uploads.empty() && selection.destination.empty()) {
    open_stream({});
    return;
  }
  try {
    url_batch batch{.uploads = true, .sandbox = sandbox, .options = for_urls};
    std::vector<input_file> rest;
    for (const input_file& listed : for_stream_) {
      const std::size_t uploads_before = batch.files.size();
      const std::size_t rest_before = rest.size();
      for (input_file& file : single_files(listed)) {
        if (std::string url = upload_url(selection, file.name); url.empty()) {
          rest.push_back(std::move(file));
        } else {
          batch.files.push_back({std::move(url), std::move(file.path)});
        }
      }
      // A folder of which nothing goes to a URL travels whole, with its modes and its empty folders.
      if (batch.files.size() > uploads_before || !upload_url(selection, listed.name).empty()) continue;
      rest.resize(rest_before);
      rest.push_back(listed);
    }
    for_stream_ = std::move(rest);
    upload_.emplace(batch);
  } catch (const std::exception& error) {
    std::erase_if(for_stream_,
                  [&](const input_file& file) { return !upload_url(selection, file.name).empty(); });
    open_stream(to_failure(error));
  }
}

void leaving_outputs::open_stream(failure afterwards) {
  if (afterwards) {
    // The receiver would deliver no others.
    std::erase_if(for_stream_, [](const input_file& file) {
      return file.name != sandbox_stdout && file.name != sandbox_stderr;
    });
  }
  stream_.emplace(std::move(for_stream_), false, std::move(afterwards));
}

void leaving_outputs::stop_uploads(failure cause) {
  if (!upload_) return;
  upload_.reset();
  open_stream(std::move(cause));
}

std::optional<chunk> leaving_outputs::next() {
  if (upload_ && upload_->finished()) stop_uploads(upload_->failed());
  if (!stream_ || !owes_chunk()) return std::nullopt;
  --pulls_;
  chunk part = stream_->next();
  ended_ = part.last;
  return part;
}

}  // namespace troupe::process
