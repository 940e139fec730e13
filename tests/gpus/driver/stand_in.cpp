// Stands in for NVIDIA's libnvidia-ml.so.1. It has a small GPU, a large one, one that has fallen off the bus,
// and one in MIG mode with two instances. STAND_IN_INIT sets what initialisation returns.

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>

struct board {
  const char* uuid;
  const char* name;
  int major;
  int minor;
  unsigned long long mib;
};

namespace {

constexpr int success = 0, not_supported = 3, not_found = 6, too_small = 7, lost = 15;
constexpr unsigned lost_index = 2, split_index = 3;

constexpr std::array<board, 6> boards{{
    {"GPU-aaaaaaaa-1111-2222-3333-444444444444", "Small", 7, 5, 8192},
    {"GPU-bbbbbbbb-1111-2222-3333-444444444444", "Large", 8, 6, 49152},
    {"GPU-cccccccc-1111-2222-3333-444444444444", "Lost", 8, 6, 49152},
    {"GPU-dddddddd-1111-2222-3333-444444444444", "Split", 8, 0, 40960},
    {"MIG-eeeeeeee-1111-2222-3333-444444444444", "Split MIG 1g.5gb", 0, 0, 4864},
    {"MIG-ffffffff-1111-2222-3333-444444444444", "Split MIG 3g.20gb", 0, 0, 20096},
}};

int copy_text(const char* text, char* buffer, unsigned size) {
  if (std::strlen(text) >= size) return too_small;
  std::snprintf(buffer, size, "%s", text);
  return success;
}

}  // namespace

extern "C" {

int nvmlInit_v2() {
  const char* code = std::getenv("STAND_IN_INIT");
  return code ? static_cast<int>(std::strtol(code, nullptr, 10)) : success;
}

int nvmlShutdown() {
  return success;
}

const char* nvmlErrorString(int code) {
  return code == lost ? "GPU is lost" : "Driver/library version mismatch";
}

int nvmlSystemGetDriverVersion(char* buffer, unsigned size) {
  return copy_text("550.54.15", buffer, size);
}

int nvmlSystemGetCudaDriverVersion(int* version) {
  *version = 12040;
  return success;
}

int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = split_index + 1;
  return success;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, const board** device) {
  *device = &boards.at(index);
  return index == lost_index ? lost : success;
}

int nvmlDeviceGetUUID(const board* device, char* buffer, unsigned size) {
  return copy_text(device->uuid, buffer, size);
}

int nvmlDeviceGetName(const board* device, char* buffer, unsigned size) {
  return copy_text(device->name, buffer, size);
}

int nvmlDeviceGetCudaComputeCapability(const board* device, int* major, int* minor) {
  *major = device->major;
  *minor = device->minor;
  return device->major == 0 ? not_supported : success;
}

/// Total, free and used.
int nvmlDeviceGetMemoryInfo(const board* device, std::array<unsigned long long, 3>* bytes) {
  *bytes = {device->mib << 20, 1, 2};
  return success;
}

/// The structure has 68 bytes and begins with the short form of the bus id.
int nvmlDeviceGetPciInfo_v3(const board* device, char* info) {
  std::memset(info, 0, 68);
  std::snprintf(info, 16, "0000:%02X:00.0", static_cast<unsigned char>(device - boards.data() + 1));
  return success;
}

int nvmlDeviceGetEccMode(const board* device, int* current, int* pending) {
  *current = 1;
  *pending = 0;
  return device == boards.data() ? not_supported : success;
}

int nvmlDeviceGetMigMode(const board* device, unsigned* current, unsigned* pending) {
  *current = *pending = 1;
  return device == &boards[split_index] ? success : not_supported;
}

int nvmlDeviceGetMaxMigDeviceCount(const board*, unsigned* count) {
  *count = 7;
  return success;
}

int nvmlDeviceGetMigDeviceHandleByIndex(const board*, unsigned index, const board** instance) {
  if (index != 0 && index != 2) return not_found;
  *instance = &boards.at(split_index + 1 + index / 2);
  return success;
}
}
