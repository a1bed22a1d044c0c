#include "console.hpp"

#include <fstream>
#include <sstream>
#include <stdexcept>

#define CORE(name) find<decltype(name)>(#name)

namespace {

/// libretro's callbacks take no pointer of ours.
Console *console = nullptr;

uint64_t hash(tickwire::Bytes bytes) {
    const tickwire::Digest digest = *tickwire::digest_of(bytes);
    uint64_t number = 0;
    for (size_t index = 0; index < sizeof number; ++index) {
        number = number << 8 | digest.bytes[index];
    }
    return number;
}

} // namespace

template <class Function> Function *Console::find(const char *name) const {
    void *const function = SDL_LoadFunction(core_, name);
    return function ? reinterpret_cast<Function *>(function) : throw std::runtime_error(SDL_GetError());
}

Console::Console(const std::string &core_path, const std::string &rom_path)
    : core_(SDL_LoadObject(core_path.c_str())) {
    if (!core_) {
        throw std::runtime_error(SDL_GetError());
    }
    if (CORE(retro_api_version)() != RETRO_API_VERSION) {
        throw std::runtime_error("the core is for another version of libretro");
    }
    std::ostringstream file;
    if (!(file << std::ifstream(rom_path, std::ios::binary).rdbuf())) {
        throw std::runtime_error("the ROM is missing or empty");
    }
    rom_ = file.str();
    retro_system_info system{};
    CORE(retro_get_system_info)(&system);
    game_id_ =
        static_cast<uint32_t>(hash(tickwire::as_bytes(rom_ + system.library_name + system.library_version)));

    console = this;
    set_callbacks();
    CORE(retro_init)();
    const retro_game_info game = system.need_fullpath
                                     ? retro_game_info{rom_path.c_str(), nullptr, 0, nullptr}
                                     : retro_game_info{rom_path.c_str(), rom_.data(), rom_.size(), nullptr};
    if (!CORE(retro_load_game)(&game)) {
        throw std::runtime_error("the core cannot load that ROM");
    }
    for (unsigned port = 0; port < pads; ++port) {
        CORE(retro_set_controller_port_device)(port, RETRO_DEVICE_JOYPAD);
    }
    CORE(retro_get_system_av_info)(&av);

    // Some cores cannot save until they have run.
    CORE(retro_run)();
    power_on_.resize(CORE(retro_serialize_size)());
    if (power_on_.empty() || !save(power_on_)) {
        throw std::runtime_error("the core cannot save its state, which rollback needs");
    }
    if (quirks_ & (RETRO_SERIALIZATION_QUIRK_INCOMPLETE | RETRO_SERIALIZATION_QUIRK_SINGLE_SESSION)) {
        throw std::runtime_error("the core says that its saved states do not suit netplay");
    }
}

Console::~Console() {
    CORE(retro_unload_game)();
    CORE(retro_deinit)();
    SDL_UnloadObject(core_);
}

void Console::set_callbacks() {
    CORE(retro_set_environment)(environment);
    CORE(retro_set_video_refresh)
    ([](const void *data, unsigned width, unsigned height, size_t pitch) {
        // Null repeats the last picture.
        if (const auto *pixels = static_cast<const uint8_t *>(data); pixels && height > 0) {
            Picture &shown = console->picture;
            shown.pixels.assign(pixels,
                                pixels + pitch * (height - 1) + width * SDL_BYTESPERPIXEL(shown.format));
            shown.width = static_cast<int>(width);
            shown.height = static_cast<int>(height);
            shown.pitch = static_cast<int>(pitch);
            shown.is_new = true;
        }
    });
    static constexpr auto play = [](const int16_t *samples, size_t frames) {
        if (!console->is_muted_) {
            console->sound.insert(console->sound.end(), samples, samples + 2 * frames);
        }
        return frames;
    };
    CORE(retro_set_audio_sample_batch)(play);
    CORE(retro_set_audio_sample)
    ([](int16_t left, int16_t right) { play(std::array{left, right}.data(), 1); });
    CORE(retro_set_input_poll)([] {});
    CORE(retro_set_input_state)
    ([](unsigned port, unsigned device, unsigned, unsigned button) -> int16_t {
        return port < pads && (device & RETRO_DEVICE_MASK) == RETRO_DEVICE_JOYPAD && button < 16 &&
               (console->buttons_[port] >> button & 1);
    });
}

/// Every option keeps its default, so that it is the same for all players.
bool Console::environment(unsigned command, void *data) {
    switch (command) {
    case RETRO_ENVIRONMENT_GET_CAN_DUPE: return *static_cast<bool *>(data) = true;
    case RETRO_ENVIRONMENT_GET_SYSTEM_DIRECTORY: *static_cast<const char **>(data) = "."; return true;
    case RETRO_ENVIRONMENT_GET_SAVESTATE_CONTEXT:
        // Some cores pass null, to ask whether the command is known.
        if (data) {
            *static_cast<int *>(data) = RETRO_SAVESTATE_CONTEXT_ROLLBACK_NETPLAY;
        }
        return true;
    case RETRO_ENVIRONMENT_SET_SERIALIZATION_QUIRKS:
        // The core reads back which of its quirks are supported.
        console->quirks_ = *static_cast<uint64_t *>(data);
        *static_cast<uint64_t *>(data) &= RETRO_SERIALIZATION_QUIRK_MUST_INITIALIZE;
        return true;
    case RETRO_ENVIRONMENT_SET_PIXEL_FORMAT:
        switch (*static_cast<const retro_pixel_format *>(data)) {
        case RETRO_PIXEL_FORMAT_0RGB1555: console->picture.format = SDL_PIXELFORMAT_RGB555; return true;
        case RETRO_PIXEL_FORMAT_XRGB8888: console->picture.format = SDL_PIXELFORMAT_RGB888; return true;
        case RETRO_PIXEL_FORMAT_RGB565: console->picture.format = SDL_PIXELFORMAT_RGB565; return true;
        default: return false;
        }
    default: return false;
    }
}

tickwire::RoomConfig Console::room() const {
    tickwire::RoomConfig rules(game_id_, sizeof buttons_[0], static_cast<uint32_t>(power_on_.size()));
    rules.set_tick_rate(av.timing.fps);
    rules.mode = TKW_MODE_MATCH;
    rules.seats = rules.min_players = pads;
    return rules;
}

void Console::start(const tickwire::Request &) { load(power_on_); }

void Console::step(const tickwire::Request &request) {
    for (uint32_t seat = 0; seat < pads; ++seat) {
        const tickwire::Input input = request.input(seat);
        buttons_[seat] = input ? static_cast<uint16_t>(input.bytes[0] | input.bytes[1] << 8) : 0;
    }
    // A frame that is run again after a rollback has been heard already.
    is_muted_ = request.is_replay;
    CORE(retro_run)();
}

std::optional<size_t> Console::save(tickwire::Buffer buffer) {
    last_saved_ = buffer.first(power_on_.size());
    return CORE(retro_serialize)(buffer.data(), last_saved_.size()) ? std::optional(last_saved_.size())
                                                                    : std::nullopt;
}

bool Console::load(tickwire::Bytes state) { return CORE(retro_unserialize)(state.data(), state.size()); }

/// A savestate may hold the time of day or stray padding, so the players compare the console's RAM if the
/// core shows it.
uint64_t Console::own_digest() {
    const auto *ram = static_cast<const uint8_t *>(CORE(retro_get_memory_data)(RETRO_MEMORY_SYSTEM_RAM));
    const size_t size = CORE(retro_get_memory_size)(RETRO_MEMORY_SYSTEM_RAM);
    return hash(ram && size > 0 ? tickwire::Bytes(ram, size) : last_saved_);
}
