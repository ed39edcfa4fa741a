// Copies and memsets.
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "fake/driver/memory.h"
#include "fake/model/installation.h"

using namespace gpurepro::fake;

namespace {

constexpr double bytes_a_microsecond = 4e6;
constexpr size_t tile_bytes = 8 * MiB;

// A file that holds one tile of the byte; -1 if none can be made.
int tile_of(uint8_t value) {
  static auto& tiles = *new std::map<uint8_t, int>;
  if (!tiles.contains(value)) {
    const int file = memfd_create("fake-memset", MFD_CLOEXEC);
    const std::string bytes(tile_bytes, static_cast<char>(value));
    tiles[value] = write(file, bytes.data(), tile_bytes) == tile_bytes ? file : -1;
  }
  return tiles[value];
}

// Workspaces of gigabytes are poisoned and then hardly touched, so they get copy-on-write tiles.
void fill_bytes(CUdeviceptr address, uint8_t value, size_t bytes) {
  const CUdeviceptr end = address + bytes;
  while (bytes >= 128 * MiB && end - address >= tile_bytes && tile_of(value) >= 0) {
    const size_t step = tile_bytes - (address % tile_bytes);
    if (step < tile_bytes || mmap(host_pointer(address), step, PROT_READ | PROT_WRITE,
                                  MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, tile_of(value), 0) == MAP_FAILED) {
      std::memset(host_pointer(address), value, step);
    }
    address += step;
  }
  std::memset(host_pointer(address), value, end - address);
}

// With a stream, the call does not wait.
CUresult transfer(const char* function, std::initializer_list<CUdeviceptr> on_device, void* to, size_t bytes,
                  std::optional<CUstream> stream, const std::function<void()>& move) {
  const Call call{.function = function, .sizes = {{"bytes", static_cast<int64_t>(bytes)}}};
  return driver_call(call, Needs::context, [&](const Strikes& strikes) {
    REQUIRE(INVALID_HANDLE, is_stream(stream.value_or(nullptr)));
    if (bytes == 0) return;
    for (const CUdeviceptr address : on_device)
      REQUIRE(INVALID_VALUE, is_allocated(address, static_cast<int64_t>(bytes)));
    REQUIRE(INVALID_VALUE, to != nullptr);
    if (capture(stream.value_or(nullptr), move)) return;
    enqueue(2, 1 + (static_cast<double>(bytes) / bytes_a_microsecond));
    if (!stream) synchronize();
    move();
    if (strikes.amount(Fault::wrong_element)) static_cast<uint8_t*>(to)[bytes / 2] ^= 0x10U;
  });
}

CUresult copy_bytes(const char* function, std::initializer_list<CUdeviceptr> on_device, void* to,
                    const void* from, size_t bytes, std::optional<CUstream> stream = {}) {
  return transfer(function, on_device, to, bytes, stream, [=] { std::memmove(to, from, bytes); });
}

CUresult set_bytes(const char* function, CUdeviceptr to, uint8_t value, size_t bytes, CUstream stream) {
  return transfer(function, {to}, host_pointer(to), bytes, stream, [=] { fill_bytes(to, value, bytes); });
}

}  // namespace

CUresult cuMemcpyHtoD(CUdeviceptr dstDevice, const void* srcHost, size_t ByteCount) {
  return copy_bytes(__func__, {dstDevice}, host_pointer(dstDevice), srcHost, ByteCount);
}

CUresult cuMemcpyDtoH(void* dstHost, CUdeviceptr srcDevice, size_t ByteCount) {
  return copy_bytes(__func__, {srcDevice}, dstHost, host_pointer(srcDevice), ByteCount);
}

CUresult cuMemcpyDtoD(CUdeviceptr dstDevice, CUdeviceptr srcDevice, size_t ByteCount) {
  return copy_bytes(__func__, {dstDevice, srcDevice}, host_pointer(dstDevice), host_pointer(srcDevice),
                    ByteCount, CUstream{});
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr dstDevice, CUdeviceptr srcDevice, size_t ByteCount, CUstream hStream) {
  return copy_bytes(__func__, {dstDevice, srcDevice}, host_pointer(dstDevice), host_pointer(srcDevice),
                    ByteCount, hStream);
}

CUresult cuMemsetD8(CUdeviceptr dstDevice, unsigned char uc, size_t N) {
  return set_bytes(__func__, dstDevice, uc, N, nullptr);
}

CUresult cuMemsetD32Async(CUdeviceptr dstDevice, unsigned int ui, size_t N, CUstream hStream) {
  auto* words = reinterpret_cast<unsigned int*>(host_pointer(dstDevice));
  return transfer(__func__, {dstDevice}, words, N * sizeof ui, hStream, [=] { std::fill_n(words, N, ui); });
}

CUresult cuMemsetD8Async(CUdeviceptr dstDevice, unsigned char uc, size_t N, CUstream hStream) {
  return set_bytes(__func__, dstDevice, uc, N, hStream);
}
