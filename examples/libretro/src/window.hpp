// The screen, the speakers and the keyboard.
#pragma once

#include "console.hpp"

class Window {
public:
    struct Keys {
        /// Bit n is libretro's button n.
        uint16_t buttons = 0;
        bool rematch = false;
        bool quit = false;
    };

    explicit Window(const retro_system_av_info &av);
    Window(const Window &) = delete;
    Window &operator=(const Window &) = delete;
    ~Window();

    Keys poll_keys();
    void set_title(const std::string &title) { SDL_SetWindowTitle(window_, title.c_str()); }
    /// Waits for the display's next refresh.
    void show(const Console::Picture &picture);
    void play(const std::vector<int16_t> &samples);

private:
    SDL_Window *window_ = nullptr;
    SDL_Renderer *renderer_ = nullptr;
    SDL_Texture *texture_ = nullptr;
    SDL_AudioDeviceID speakers_ = 0;
    uint32_t most_queued_bytes_ = 0;
};
