#include "client/digest.h"

namespace weftcl::client {
namespace {

constexpr size_t BLOCK_BYTES = 128;
constexpr int ROUNDS = 12;
using State = std::array<uint64_t, 8>;

constexpr State IV = {0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b,
                      0xa54ff53a5f1d36f1, 0x510e527fade682d1, 0x9b05688c2b3e6c1f,
                      0x1f83d9abfb41bd6b, 0x5be0cd19137e2179};
/// For each round, the order in which the block's words are mixed in: one hexadecimal digit each.
constexpr std::array<uint64_t, 10> SCHEDULE = {
    0x0123456789abcdef, 0xea489fd61c02b753, 0xb8c052fdae367194, 0x7931dcbe265a40f8,
    0x905724afe1bc683d, 0x2c6a0b834d75fe19, 0xc51fed4a0763928b, 0xdb7ec13950f4862a,
    0x6fe9b308c2d714a5, 0xa2847615fb9e3cd0};

void compress(State& state, const char* block, uint64_t bytes_so_far, bool is_last) {
    std::array<uint64_t, 16> v;
    std::copy(state.begin(), state.end(), v.begin());
    std::copy(IV.begin(), IV.end(), v.begin() + 8);
    v[12] ^= bytes_so_far;
    if (is_last) v[14] = ~v[14];
#pragma GCC unroll 12
    for (int round = 0; round < ROUNDS; round++) {
        auto word = [&](int n) {
            return load<uint64_t>(block + 8 * (SCHEDULE[round % 10] >> (60 - 4 * n) & 15));
        };
#pragma GCC unroll 8
        for (int step = 0; step < 8; step++) {
            int slant = step / 4;  // The four columns come first, and then the four diagonals.
            uint64_t &a = v[step % 4], &b = v[4 + (step + slant) % 4];
            uint64_t &c = v[8 + (step + 2 * slant) % 4], &d = v[12 + (step + 3 * slant) % 4];
            a += b + word(2 * step);
            d = std::rotr(d ^ a, 32);
            c += d;
            b = std::rotr(b ^ c, 24);
            a += b + word(2 * step + 1);
            d = std::rotr(d ^ a, 16);
            c += d;
            b = std::rotr(b ^ c, 63);
        }
    }
    for (int n = 0; n < 8; n++) state[n] ^= v[n] ^ v[n + 8];
}

}  // namespace

std::string digest(std::initializer_list<std::string_view> parts) {
    State state = IV;
    state[0] ^= 0x01010000 | DIGEST_BYTES;  // No key, and no tree.
    std::array<char, BLOCK_BYTES> block;
    size_t filled = 0;
    uint64_t total = 0;
    for (std::string_view part : parts) {
        while (!part.empty()) {
            if (filled == BLOCK_BYTES) {
                compress(state, block.data(), total, false);
                filled = 0;
            }
            size_t taken = part.copy(&block[filled], BLOCK_BYTES - filled);
            part.remove_prefix(taken);
            filled += taken;
            total += taken;
        }
    }
    std::fill(block.begin() + filled, block.end(), 0);
    compress(state, block.data(), total, true);
    return {reinterpret_cast<const char*>(state.data()), DIGEST_BYTES};
}

std::string hexadecimal(std::string_view bytes) {
    std::string text;
    for (unsigned char byte : bytes)
        for (int half : {byte >> 4, byte & 15}) text += "0123456789abcdef"[half];
    return text;
}

}  // namespace weftcl::client
