// Every line that is printed, both for people and as JSON.
#pragma once

#include "rules.hpp"

#include <string>

/// Text as a JSON string, which is also safe to show on a terminal.
std::string quote(std::string_view text);

class Report {
public:
    explicit Report(bool json) : json_(json) {}

    void status(uint32_t kind, const tickwire::Session &session) const;
    void event(const tickwire::Event &news, const tickwire::Session &session) const;
    void direct(uint32_t seat, const tickwire::SeatStats &stats) const;
    void result(const tickwire::Session &session, const planes::World &world, uint32_t frames,
                const std::optional<std::string> &error) const;

private:
    void print(const std::string &text, const std::string &name, const std::string &fields) const;

    bool json_;
};
