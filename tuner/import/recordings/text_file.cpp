#include "tuner/import/recordings/text_file.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <array>
#include <functional>
#include <memory>

#include "tuner/support/decode.hpp"
#include "tuner/support/error.hpp"
#include "tuner/support/files.hpp"

namespace tuner::formats {
namespace {

constexpr std::string_view gzip_magic = "\x1f\x8b";

// Gives `take` one block after another. False if the data end early.
bool unpack(std::string& packed, const std::string& file,
            const std::function<void(std::string_view)>& take) {
  constexpr int gzip_only = 16;
  z_stream stream{.next_in = reinterpret_cast<Bytef*>(packed.data()),
                  .avail_in = static_cast<uInt>(packed.size())};
  if (inflateInit2(&stream, MAX_WBITS + gzip_only) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&stream, inflateEnd);

  std::array<char, 65536> block;
  while (true) {
    stream.next_out = reinterpret_cast<Bytef*>(block.data());
    stream.avail_out = block.size();
    const int status = inflate(&stream, Z_NO_FLUSH);
    take({block.data(), block.size() - stream.avail_out});
    if (status == Z_BUF_ERROR) return false;
    if (status == Z_STREAM_END) {
      // Files that were joined with `cat` are one gzip file.
      const auto rest = std::string_view(packed).substr(packed.size() - stream.avail_in);
      if (!rest.starts_with(gzip_magic)) return true;
      inflateReset(&stream);
    } else if (status != Z_OK) {
      throw InputError(fmt::format("'{}' is a damaged gzip file: {}", file,
                                   stream.msg != nullptr ? stream.msg : zError(status)));
    }
  }
}

TextFile gunzip(std::string packed, const std::string& file, std::size_t most_bytes) {
  // Count first, so that a file beyond the limit takes no memory to refuse.
  std::size_t size = 0;
  unpack(packed, file, [&](std::string_view block) {
    size += block.size();
    if (size > most_bytes) {
      throw InputError(
          fmt::format("'{}' unpacks to more than the limit of {} MiB", file, most_bytes >> 20));
    }
  });
  std::string text;
  text.reserve(size);
  const bool is_whole = unpack(packed, file, [&](std::string_view block) { text += block; });
  return {std::move(text), !is_whole};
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
