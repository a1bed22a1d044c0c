#include "options.hpp"
#include "report.hpp"

#include <charconv>
#include <cstdlib>
#include <string_view>

const char *const Options::usage = R"(A bot that plays planes on a tickwire relay.

Usage: planes --connect HOST:PORT [OPTIONS]

  --connect HOST:PORT  The relay's address, such as 127.0.0.1:7777, tcp://[::1]:7777 or ws://HOST.
                       KEY@ before the host pins its public key
  --room NAME          The room to join or make
  --key PHRASE         The room's key
  --token TOKEN        A connect token, which also names the room
  --direct             Exchange inputs directly with players who also do. They learn your address
  --frames N           Leave after N confirmed frames of play [default: 600]
  --loss P             Lose this fraction of packets each way, such as 0.05
  --json               Print one JSON object a line
  --bot                Changes nothing: the bot always flies
  -h, --help           Print this
)";

namespace {

uint32_t whole_number(const std::string &what, std::string_view text, uint32_t most) {
    uint32_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || end != text.data() + text.size() || number == 0 || number > most) {
        throw UsageError(what + " must be from 1 to " + std::to_string(most) + ", not " + quote(text));
    }
    return number;
}

double fraction(const std::string &text) {
    char *end = nullptr;
    const double number = std::strtod(text.c_str(), &end);
    if (text.empty() || *end != '\0' || !(number >= 0 && number <= 1)) {
        throw UsageError("--loss must be a fraction from 0 to 1, not " + quote(text));
    }
    return number;
}

} // namespace

Options Options::parse(int count, const char *const *arguments) {
    Options options;
    for (int index = 1; index < count; ++index) {
        const std::string argument = arguments[index];
        const size_t equals = argument.find('=');
        const std::string flag = argument.substr(0, equals);
        const auto value = [&]() -> std::string {
            if (equals != argument.npos) {
                return argument.substr(equals + 1);
            }
            if (++index == count) {
                throw UsageError(flag + " needs a value");
            }
            return arguments[index];
        };
        if (flag == "--connect") {
            options.address = value();
        } else if (flag == "--room") {
            options.room = value();
        } else if (flag == "--key") {
            options.key = value();
        } else if (flag == "--token") {
            options.token = value();
        } else if (flag == "--frames") {
            options.frames = whole_number(flag, value(), INT32_MAX);
        } else if (flag == "--loss") {
            options.loss = fraction(value());
        } else if (argument == "--direct") {
            options.direct = true;
        } else if (argument == "--json") {
            options.json = true;
        } else if (argument == "--help" || argument == "-h") {
            options.help = true;
        } else if (argument != "--bot") {
            throw UsageError("unknown argument " + quote(argument) + "; see --help");
        }
    }
    if (options.address.empty() && !options.help) {
        throw UsageError("--connect HOST:PORT is needed; see --help");
    }
    return options;
}
