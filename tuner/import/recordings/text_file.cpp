#include "tuner/import/recordings/text_file.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <array>
#include <memory>

#include "tuner/support/decode.hpp"
#include "tuner/support/error.hpp"
#include "tuner/support/files.hpp"

namespace tuner::formats {
namespace {

constexpr std::string_view gzip_magic = "\x1f\x8b";

TextFile gunzip(std::string packed, const std::string& file, std::size_t most_bytes) {
  constexpr int gzip_only = 16;
  z_stream stream{.next_in = reinterpret_cast<Bytef*>(packed.data()),
                  .avail_in = static_cast<uInt>(packed.size())};
  if (inflateInit2(&stream, MAX_WBITS + gzip_only) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&stream, inflateEnd);

  std::string text;
  std::array<char, 65536> block;
  while (true) {
    stream.next_out = reinterpret_cast<Bytef*>(block.data());
    stream.avail_out = block.size();
    const int status = inflate(&stream, Z_NO_FLUSH);
    text.append(block.data(), block.size() - stream.avail_out);
    if (text.size() > most_bytes) {
      throw InputError(
          fmt::format("'{}' unpacks to more than the limit of {} MiB", file, most_bytes >> 20));
    }
    if (status == Z_BUF_ERROR) return {std::move(text), true};
    if (status == Z_STREAM_END) {
      // Files that were joined with `cat` are one gzip file.
      const auto rest = std::string_view(packed).substr(packed.size() - stream.avail_in);
      if (!rest.starts_with(gzip_magic)) return {std::move(text), false};
      inflateReset(&stream);
    } else if (status != Z_OK) {
      throw InputError(fmt::format("'{}' is a damaged gzip file: {}", file,
                                   stream.msg != nullptr ? stream.msg : zError(status)));
    }
  }
}

}  // namespace

TextFile read_text(const std::filesystem::path& path, std::size_t most_bytes) {
  TextFile file{read_file(path, most_bytes)};
  if (file.text.starts_with(gzip_magic))
    file = gunzip(std::move(file.text), path.string(), most_bytes);
  file.text = decode_text(std::move(file.text));
  return file;
}

}  // namespace tuner::formats
