// The parts of the driver's client that need no service, as one program for test_client.py.
//
//   client fuzz SEED ROUNDS SUPPLY BINARY   damage a `Supply` and a stored binary, and read them
//   client echo SUPPLY                      decode, encode again, and print the digest
//   client contest SLOWNESS TIME...         print the verdict and the rival's number of trials
#include "support/standard.h"
// The standard library comes first, as it does in the driver's own build.
#include "client/contest.cpp"
#include "client/debuggable.cpp"
#include "client/digest.cpp"
#include "client/files.cpp"
#include "client/framer.h"
#include "client/loaded_code.cpp"
#include "client/program.cpp"
#include "client/promises.cpp"
#include "client/wire.cpp"
#include "support/sync.cpp"
#include "support/error.cpp"
#include "support/text.cpp"

namespace weftcl::client {

const std::string& driver_version() {
    static const std::string version = "tests";
    return version;
}

void release(const Adoption&, const protocol::Release&) {}

size_t random_below(size_t limit) { return size_t(random()) % limit; }

std::string damaged(std::string bytes) {
    constexpr std::array<uint32_t, 6> ODD_WORDS = {0, 1, 8, 0x7fffffff, 0x80000000, 0xffffffff};
    for (size_t changes = 1 + random_below(3); changes && bytes.size() > 4; changes--) {
        size_t place = random_below(bytes.size() - 4);
        // Tables lie at the two ends.
        if (random_below(2)) place %= 1000;
        if (random_below(2)) place = bytes.size() - 4 - place;
        switch (random_below(8)) {
            case 0: bytes.erase(place, random_below(40)); break;
            case 1: bytes.resize(place); break;
            case 2:
            case 3: store(&bytes[place], ODD_WORDS[random_below(ODD_WORDS.size())]); break;
            default: bytes[place] = char(random());
        }
    }
    return bytes;
}

bool can_map(protocol::Code code) {
    try {
        LoadedCode(std::move(code)).map("k");
        return true;
    } catch (const Error&) {
        return false;
    }
}

void match(const protocol::Variant& variant, const Program& program) {
    for (const protocol::Kernel& kernel : program.description.kernels) {
        std::vector<std::byte> block(std::min<size_t>(kernel.launch_bytes, 1 << 20));
        if (block.size() < kernel.launch_bytes) continue;
        LaunchFacts launch{block.data(), {64, 1, 1}, {8, 1, 1}, true, true, false};
        Promises(variant, kernel).are_kept_by(launch);
        if (!Promises(variant_of(launch, kernel), kernel).are_kept_by(launch)) std::abort();
    }
}

/// Prints how much each reader accepted, so that the test can tell that damage got past the first.
void fuzz(int rounds, const std::string& encoded, const std::string& stored) {
    protocol::Supply intact;
    if (!protocol::decode(encoded, intact) || !can_map(intact.codes[0])) std::abort();
    std::string stream = format("{}{}{}", protocol::messages::GREETING, std::string(8, 0), encoded);
    store<uint64_t>(&stream[protocol::messages::GREETING.size()], encoded.size());
    std::shared_ptr<Program> program = Program::open(stored, {});
    int supplies = 0, images = 0, programs = 0;
    for (int round = 0; round < rounds; round++) {
        Framer framer;
        framer.append(damaged(stream));
        protocol::Supply supply;
        while (std::optional<std::string> message = framer.next_message()) {
            if (!protocol::decode(*message, supply) || !supply.offer) continue;
            supplies++;
            match(supply.offer->variant, *program);
        }
        protocol::Code code = intact.codes[0];
        code.image = damaged(code.image);
        images += can_map(code);
        if (std::shared_ptr<Program> other = Program::open(damaged(stored), {})) {
            programs++;
            match(intact.offer->variant, *other);
        }
    }
    std::printf("%d %d %d\n", supplies, images, programs);
}

void play(double slowness, std::span<char*> times) {
    Contest contest(false);
    int tries = 0;
    for (const char* time : times) {
        uint32_t trial = contest.enter();
        bool is_rivals = trial && Contest::runs_rival(trial);
        tries += is_rivals;
        if (trial) contest.finish(trial, 64, uint64_t(std::atof(time) * (is_rivals ? slowness : 1)));
        if (std::optional<bool> rival_wins = contest.verdict()) {
            std::printf("%s %d\n", *rival_wins ? "rival" : "favourite", tries);
            return;
        }
    }
}

}  // namespace weftcl::client

int main(int count, char** words) {
    using namespace weftcl;
    using namespace weftcl::client;
    std::string_view command = words[1];
    if (command == "fuzz") {
        srandom(std::atoi(words[2]));
        fuzz(std::atoi(words[3]), *read_file(words[4]), *read_file(words[5]));
    } else if (command == "echo") {
        protocol::Supply supply;
        if (!protocol::decode(*read_file(words[2]), supply)) return 1;
        std::puts(hexadecimal(digest({protocol::encode(supply)})).c_str());
    } else {
        play(std::atof(words[2]), {words + 3, words + count});
    }
}
