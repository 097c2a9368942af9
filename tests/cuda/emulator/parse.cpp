#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "ptx.hpp"

namespace ptx {

bool Instruction::has(const char *modifier) const
{
    return std::find(modifiers.begin(), modifiers.end(), modifier) != modifiers.end();
}

namespace {

const char *const SPECIALS[] = {
    "%tid.x",   "%tid.y",   "%tid.z",    "%ntid.x",   "%ntid.y",   "%ntid.z", "%ctaid.x",
    "%ctaid.y", "%ctaid.z", "%nctaid.x", "%nctaid.y", "%nctaid.z", "%laneid", "%nsmid",
    "%clock64", "%globaltimer",
};

std::vector<std::string> split(const std::string &text)
{
    std::vector<std::string> tokens;
    auto is_word = [](char c) { return isalnum(c) || (c && strchr("_$%.", c)); };
    for (size_t at = 0, end; at < text.size(); at = end) {
        end = at + 1;
        if (text.compare(at, 2, "//") == 0) {
            end = text.find('\n', at);
        } else if (!isspace(text[at])) {
            while (is_word(text[at]) && is_word(text[end]))
                end++;
            tokens.push_back(text.substr(at, end - at));
        }
    }
    return tokens;
}

Type type_named(const std::string &word)
{
    if (word == "pred")
        return {'p', 1};
    if (word == "f16x2")
        return {'h', 32};
    bool is_type = word.size() > 1 && strchr("busf", word[0]) && isdigit(word[1]);
    return is_type ? Type{word[0], unsigned(std::stoi(word.substr(1)))} : Type{};
}

unsigned reserve(unsigned &end, unsigned size, unsigned align)
{
    unsigned offset = (end + align - 1) / align * align;
    end = offset + size;
    return offset;
}

class Parser {
public:
    Parser(Module &module, const std::string &text) : module(module), tokens(split(text)) {}

    void read_module()
    {
        while (at < tokens.size()) {
            std::string word = next();
            if (word == ".entry" || word == ".func")
                read_function(word == ".entry");
            else if (word == ".global" || word == ".const")
                read_global();
            else if (word == ".shared")
                read_shared();
        }
        for (auto &[name, function] : module.functions)
            function.shared_bytes = std::max(function.shared_bytes, module_shared_bytes);
    }

private:
    struct Declaration {
        std::string name;
        unsigned size = 1, align = 0, element = 1;
    };

    Module &module;
    std::vector<std::string> tokens;
    size_t at = 0;
    unsigned module_shared_bytes = 0;
    Function *function = nullptr;
    std::map<std::string, Operand> symbols;
    std::map<std::string, unsigned> registers;

    const std::string &next() { return tokens.at(at++); }
    bool take(const char *token) { return tokens.at(at) == token && ++at; }

    uint64_t read_number()
    {
        bool is_negative = take("-");
        const std::string &word = next();
        bool is_float = word.size() > 2 && word[0] == '0' && strchr("fFdD", word[1]);
        uint64_t value = is_float ? std::stoull(word.substr(2), nullptr, 16) : std::stoull(word, nullptr, 0);
        return is_negative ? -value : value;
    }

    Declaration read_declaration()
    {
        Declaration declared;
        while (tokens.at(at)[0] == '.') {
            if (take(".align"))
                declared.align = declared.align ? (read_number(), declared.align) : read_number();
            else if (Type type = type_named(next().substr(1)); type.bits)
                declared.align = std::max(declared.align, declared.element = type.bits / 8);
        }
        declared.name = next();
        declared.size = declared.element;
        if (take("[")) {
            declared.size *= tokens.at(at) == "]" ? 0 : read_number();
            take("]");
        }
        return declared;
    }

    void read_global()
    {
        Declaration declared = read_declaration();
        auto &words = module.variables.emplace_back(declared.size / 16 + 1);
        char *place = reinterpret_cast<char *>(words.data());
        symbols[declared.name] = {.number = uint64_t(place)};
        for (take("="), take("{"); !take(";"); take(","), take("}"), place += declared.element) {
            if (take("generic"))
                take("(");
            uint64_t value = read_operand().number;
            value += take(")") && take("+") ? read_number() : 0;
            memcpy(place, &value, declared.element);
        }
    }

    void read_shared()
    {
        Declaration declared = read_declaration();
        unsigned &end = function ? function->shared_bytes : module_shared_bytes;
        if (declared.size)
            symbols[declared.name] = {Operand::Shared, 0, reserve(end, declared.size, declared.align)};
        else
            symbols[declared.name] = {Operand::Arena};
    }

    Slot place(const Declaration &declared, Operand::Base base, unsigned &end)
    {
        Slot slot{reserve(end, declared.size, declared.align), declared.size};
        symbols[declared.name] = {base, slot.size, slot.offset};
        return slot;
    }

    void read_function(bool is_kernel)
    {
        Function made{.shared_bytes = module_shared_bytes, .module = &module};
        if (take("(")) {
            made.result = place(read_declaration(), Operand::Frame, made.frame_bytes);
            take(")");
        }
        function = &module.functions[next()];
        for (take("("); !take(")"); take(",")) {
            unsigned &end = is_kernel ? made.parameter_bytes : made.frame_bytes;
            auto base = is_kernel ? Operand::Parameters : Operand::Frame;
            made.parameters.push_back(place(read_declaration(), base, end));
        }
        for (; tokens.at(at) != "{" && tokens.at(at) != ";"; at++)
            if (tokens.at(at) == ".maxntid")
                made.most_threads = std::stoi(tokens.at(at + 1));
        *function = made;
        if (take("{"))
            read_body();
        function = nullptr;
    }

    void read_body()
    {
        std::map<std::string, unsigned> labels;
        std::vector<std::pair<size_t, std::string>> branches;
        registers.clear();
        for (int depth = 1; depth;) {
            if (take("{")) {
                depth++;
            } else if (take("}")) {
                depth--;
            } else if (take(".shared")) {
                read_shared();
            } else if (take(".local") || take(".param")) {
                place(read_declaration(), Operand::Frame, function->frame_bytes);
            } else if (tokens.at(at)[0] == '.') {
                while (!take(";"))
                    at++;
            } else if (tokens.at(at + 1) == ":") {
                labels[next()] = function->code.size();
                at++;
            } else if (!take(";")) {
                read_instruction(branches);
            }
        }
        function->code.push_back({.name = "ret"});
        for (auto &[index, label] : branches)
            function->code[index].operands = {{.number = labels.at(label)}};
        function->registers = registers.size();
    }

    void read_instruction(std::vector<std::pair<size_t, std::string>> &branches)
    {
        Instruction made;
        if (take("@"))
            made.guard = read_operand();
        made.text = next();
        for (size_t start = 0, end = 0; end != std::string::npos; start = end + 1) {
            end = made.text.find('.', start);
            std::string word = made.text.substr(start, end - start);
            if (Type type = type_named(word); type.bits && start)
                made.source_type = type, made.type = made.type.bits ? made.type : type;
            else if (start)
                made.modifiers.push_back(word);
            else
                made.name = word;
        }
        if (made.name == "nonsense")
            throw std::runtime_error("Not a name of any known instruction: 'nonsense'");
        if (made.name == "bra")
            branches.emplace_back(function->code.size(), next());
        for (; !take(";"); take(",")) {
            if (auto callee = module.functions.find(tokens.at(at)); callee != module.functions.end())
                made.callee = &callee->second, made.operands.resize(1), at++;
            else
                made.operands.push_back(read_operand());
        }
        function->code.push_back(made);
    }

    Operand read_operand()
    {
        Operand operand;
        if (take("{") || take("(")) {
            for (; !take("}") && !take(")"); take(","))
                operand.elements.push_back(read_operand());
            return operand;
        }
        bool is_address = take("["), is_negated = take("!");
        const std::string &word = tokens.at(at);
        auto special = std::find(std::begin(SPECIALS), std::end(SPECIALS), word);
        if (word == "-" || isdigit(word[0]))
            operand.number = read_number();
        else if (at++, special != std::end(SPECIALS))
            operand = {Operand::Special, unsigned(special - SPECIALS)};
        else if (symbols.contains(word))
            operand = symbols[word];
        else
            operand = {Operand::Register, registers.emplace(word, registers.size()).first->second};
        if (take("+"))
            operand.number += read_number();
        if (take("|"))
            read_operand();
        at += is_address;
        operand.is_negated = is_negated;
        return operand;
    }
};

} // namespace

Module::Module(std::string text) { Parser(*this, text).read_module(); }

} // namespace ptx
