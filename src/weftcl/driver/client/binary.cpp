#include "client/binary.h"

#include "client/cache.h"
#include "client/files.h"
#include "client/program.h"
#include "generated/layouts.h"
#include "support/settings.h"
#include "support/text.h"

namespace weftcl::client {
namespace {

using protocol::Operation;
using protocol::Refusal;

/// A larger program is mostly a library, of which a run uses a few kernels.
constexpr size_t FEW_KERNELS = 3;

Outcome failure(const protocol::Step& step, std::string_view sentence) {
    bool is_reading =
        step.operation == Operation::read_binary || step.operation == Operation::read_il;
    return {is_reading ? Refusal::binary : Refusal::failure, format("error: {}", sentence)};
}

bool is_unchanged(const protocol::Dependency& file) {
    std::optional<std::string> content = read_file(file.path);
    return content ? file.state && *file.state == digest({*content}) : !file.state;
}

Outcome accept(const protocol::Step& step, protocol::Built built, bool is_fresh) {
    if (built.refusal != Refusal::none || step.operation == Operation::check_options)
        return {built.refusal, std::move(built.log)};
    std::shared_ptr<Program> program = Program::open(std::move(built.stored), step.target);
    if (!program) return failure(step, "the compiler's description of the program is malformed");
    program->is_fresh = is_fresh;
    auto binary = std::make_shared<Binary>(std::move(program));
    if (binary->kernels().size() <= FEW_KERNELS)
        for (size_t index = 0; index < binary->kernels().size(); index++) binary->code_of(index);
    return {Refusal::none, std::move(built.log), std::move(binary), std::move(built.constants)};
}

Outcome perform(protocol::Step given) {
    protocol::Build request{std::move(given)};
    protocol::Step& step = request.step;
    step.keeps_source = !settings().check.empty() || !settings().profile.empty();
    if (settings().remarks) step.remarks = mode();

    uint64_t size = step.text.size(), limit = protocol::features::MAX_SOURCE_BYTES;
    for (const protocol::Header& header : step.headers) size += header.text.size();
    if (size > limit)
        return failure(step, format("the source has {} bytes; the limit is {}", size, limit));

    request.key = cache::key("built", step);
    std::optional<protocol::Built> built;
    if (settings().dump.empty()) built = cache::read<protocol::Built>(request.key);
    if (built && std::ranges::all_of(built->dependencies, is_unchanged))
        return accept(step, std::move(*built), false);

    request.working_folder = working_folder();
    for (int attempt = 1;; attempt++) {
        std::shared_ptr<Reply> reply = ask(request);
        if (!reply->wait(true)) return failure(step, "the build was interrupted");
        if ((built = reply->take<protocol::Built>())) return accept(step, std::move(*built), true);
        if (attempt == ATTEMPTS) return failure(step, reply->loss());
    }
}

Outcome perform_on(Operation operation, const Binary& input, std::string_view options) {
    return perform({.operation = operation,
                    .target = input.target(),
                    .options = std::string(options),
                    .inputs = {std::string(input.stored())}});
}

}  // namespace

Binary::Binary(std::shared_ptr<Program> program) : program_(std::move(program)) {
    for (size_t index = 0; index < kernels().size(); index++)
        code_.push_back(std::make_shared<KernelCode>(program_, index));
}

protocol::Kind Binary::kind() const { return program_->kind; }
const std::vector<protocol::Kernel>& Binary::kernels() const {
    return program_->description.kernels;
}
uint64_t Binary::variable_bytes() const { return program_->description.variables.size; }
std::string_view Binary::stored() const { return program_->stored; }
const protocol::Target& Binary::target() const { return program_->target; }

void Binary::initialize_variables(void* block, uint64_t address) const {
    const protocol::Variables& variables = program_->description.variables;
    char* bytes = static_cast<char*>(block);
    std::fill(std::ranges::copy(variables.initial, bytes).out, bytes + variables.size, 0);
    for (auto [position, offset] : variables.pointers) store(bytes + position, address + offset);
}

std::shared_ptr<KernelCode> Binary::code_of(size_t index) const {
    code_[index]->foresee();
    return code_[index];
}

Outcome build(std::string_view source, std::string_view options, const protocol::Target& target) {
    return perform({Operation::build, target, std::string(options), std::string(source)});
}

Outcome build(const Binary& given, std::string_view options) {
    if (given.kind() != protocol::Kind::executable || settings().remarks)
        return perform_on(Operation::build, given, options);
    // Options change nothing in an executable, but wrong ones are still an error.
    protocol::Blob text{std::string(options)};
    if (!trim(text).empty() && !cache::read<bool>(cache::key("options", text))) {
        Outcome checked = perform({Operation::check_options, given.target(), text});
        if (checked.refusal != Refusal::none) return checked;
    }
    return {.binary = std::make_shared<Binary>(given)};
}

Outcome compile(std::string_view source, const std::vector<protocol::Header>& headers,
                std::string_view options, const protocol::Target& target) {
    return perform({.operation = Operation::compile,
                    .target = target,
                    .options = std::string(options),
                    .text = std::string(source),
                    .headers = headers});
}

Outcome compile(const Binary& intermediate, std::string_view options) {
    return perform_on(Operation::compile, intermediate, options);
}

Outcome link(const std::vector<BinaryRef>& inputs, std::string_view options,
             const protocol::Target& target) {
    protocol::Step step{Operation::link, target, std::string(options)};
    for (const BinaryRef& input : inputs) step.inputs.emplace_back(input->stored());
    return perform(std::move(step));
}

Outcome read_binary(std::string_view bytes, const protocol::Target& target) {
    if (Program::is_intact(bytes))
        if (std::shared_ptr<Program> program = Program::open(std::string(bytes), target))
            return {.binary = std::make_shared<Binary>(std::move(program))};
    return perform(
        {.operation = Operation::read_binary, .target = target, .inputs = {std::string(bytes)}});
}

Outcome read_il(std::string_view il, const std::vector<protocol::Constant>& constants,
                const protocol::Target& target) {
    return perform({.operation = Operation::read_il,
                    .target = target,
                    .inputs = {std::string(il)},
                    .constants = constants});
}

void expect_builds() { start_service_for_newcomer(); }

}  // namespace weftcl::client
