#include "client/connection.h"

#include <fcntl.h>
#include <sys/socket.h>

#include "client/files.h"
#include "client/spawn.h"
#include "generated/layouts.h"
#include "support/error.h"

namespace weftcl::client {
namespace {

using protocol::messages::LENGTH_BYTES;

constexpr size_t COMPLAINT_BYTES = 2000;

/// The program may lack a standard stream, whose number a new descriptor then takes.
int above_standard_streams(int descriptor) {
    if (descriptor > STDERR_FILENO) return descriptor;
    Descriptor low(descriptor);
    return fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

}  // namespace

Connection::Connection() : python_(find_python()) {
    if (python_.empty())
        fail(CL_OUT_OF_RESOURCES,
             "the compiler needs the Python that WeftCL was installed with, which cannot be "
             "found; run `weftcl register` again, or name it in WEFTCL_PYTHON");
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
        fail(CL_OUT_OF_RESOURCES, "cannot start the compiler: {}", std::strerror(errno));
    Descriptor theirs(above_standard_streams(ends[1]));
    int ours = above_standard_streams(ends[0]);
    AtExit close_on_failure([&] { Descriptor unused(ours); });
    struct stat status{};
    if (theirs < 0 || fstat(ours, &status) != 0)
        fail(CL_OUT_OF_RESOURCES, "cannot start the compiler: {}", std::strerror(EMFILE));
    spawn_service(python_, theirs);
    device_ = status.st_dev;
    inode_ = status.st_ino;
    descriptor_ = std::exchange(ours, -1);
}

Connection::~Connection() {
    if (is_intact()) close(descriptor_);
}

bool Connection::is_intact() const {
    struct stat status{};
    return fstat(descriptor_, &status) == 0 && status.st_dev == device_ && status.st_ino == inode_;
}

bool Connection::send(std::string_view message) {
    std::string framed(LENGTH_BYTES, '\0');
    store<uint64_t>(framed.data(), message.size());
    framed += message;
    for (std::string_view rest = framed; !rest.empty();) {
        if (!is_intact()) return false;
        ssize_t count = ::send(descriptor_, rest.data(), rest.size(), MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR) return false;
        if (count > 0) rest.remove_prefix(count);
    }
    return true;
}

bool Connection::receive() {
    std::array<char, 8192> piece;
    if (!is_intact()) return false;
    while (true) {
        ssize_t count = recv(descriptor_, piece.data(), piece.size(), MSG_DONTWAIT);
        if (count <= 0) return count < 0 && (errno == EAGAIN || errno == EINTR);
        input.append({piece.data(), size_t(count)});
    }
}

std::string Connection::obituary() const {
    std::string_view complaint = trim(input.complaint());
    complaint.remove_prefix(complaint.size() - std::min(complaint.size(), COMPLAINT_BYTES));
    return format("the compiler's process, run by {}, ended unexpectedly{}{}", python_,
                  complaint.empty() ? "" : ":\n", complaint);
}

}  // namespace weftcl::client
