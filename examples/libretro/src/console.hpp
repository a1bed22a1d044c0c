// A libretro core with its ROM, as a tickwire game.
#pragma once

#include <SDL.h>
#include <libretro.h>
#include <tickwire.hpp>

#include <array>
#include <string>
#include <vector>

/// A core keeps its state in globals, so a process has one console.
class Console {
public:
    static constexpr uint32_t pads = 2;

    struct Picture {
        std::vector<uint8_t> pixels;
        uint32_t format = SDL_PIXELFORMAT_RGB555;
        int width = 0, height = 0, pitch = 0;
        bool is_new = false;
    };

    Console(const std::string &core_path, const std::string &rom_path);
    Console(const Console &) = delete;
    Console &operator=(const Console &) = delete;
    ~Console();

    /// Rules that only the same core and ROM match.
    tickwire::RoomConfig room() const;

    void start(const tickwire::Request &);
    void step(const tickwire::Request &request);
    std::optional<size_t> save(tickwire::Buffer buffer);
    bool load(tickwire::Bytes state);
    uint64_t own_digest();

    retro_system_av_info av{};
    Picture picture;
    /// Stereo samples that have not been played.
    std::vector<int16_t> sound;

private:
    template <class Function> Function *find(const char *name) const;
    void set_callbacks();
    static bool environment(unsigned command, void *data);

    void *core_;
    std::string rom_;
    uint32_t game_id_ = 0;
    /// Any of `RETRO_SERIALIZATION_QUIRK_*`.
    uint64_t quirks_ = 0;
    std::vector<uint8_t> power_on_;
    tickwire::Bytes last_saved_;
    std::array<uint16_t, pads> buttons_{};
    bool is_muted_ = false;
};
