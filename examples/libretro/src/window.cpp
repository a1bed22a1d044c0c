#include "window.hpp"

#include <stdexcept>

namespace {

/// In the order of libretro's buttons: B, Y, Select, Start, the four directions, A, X, L and R.
constexpr SDL_Scancode keys[] = {SDL_SCANCODE_Z,  SDL_SCANCODE_A,    SDL_SCANCODE_RSHIFT, SDL_SCANCODE_RETURN,
                                 SDL_SCANCODE_UP, SDL_SCANCODE_DOWN, SDL_SCANCODE_LEFT,   SDL_SCANCODE_RIGHT,
                                 SDL_SCANCODE_X,  SDL_SCANCODE_S,    SDL_SCANCODE_Q,      SDL_SCANCODE_W};

} // namespace

Window::Window(const retro_system_av_info &av) {
    const int height = 3 * static_cast<int>(av.geometry.base_height);
    const int width = av.geometry.aspect_ratio > 0
                          ? static_cast<int>(av.geometry.aspect_ratio * static_cast<float>(height))
                          : 3 * static_cast<int>(av.geometry.base_width);
    SDL_SetHint(SDL_HINT_RENDER_VSYNC, "1");
    if (SDL_Init(SDL_INIT_VIDEO) != 0 ||
        SDL_CreateWindowAndRenderer(width, height, SDL_WINDOW_RESIZABLE, &window_, &renderer_) != 0) {
        throw std::runtime_error(SDL_GetError());
    }
    SDL_RenderSetLogicalSize(renderer_, width, height);

    // A machine with no sound still plays.
    SDL_AudioSpec sound{};
    sound.freq = static_cast<int>(av.timing.sample_rate);
    sound.format = AUDIO_S16SYS;
    sound.channels = 2;
    sound.samples = 512;
    SDL_InitSubSystem(SDL_INIT_AUDIO);
    speakers_ = SDL_OpenAudioDevice(nullptr, 0, &sound, nullptr, 0);
    SDL_PauseAudioDevice(speakers_, 0);
    most_queued_bytes_ = static_cast<uint32_t>(sound.freq) * 4 / 10;
}

Window::~Window() { SDL_Quit(); }

Window::Keys Window::poll_keys() {
    Keys pressed;
    for (SDL_Event event; SDL_PollEvent(&event);) {
        pressed.quit |= event.type == SDL_QUIT;
        pressed.rematch |= event.type == SDL_KEYDOWN && event.key.keysym.scancode == SDL_SCANCODE_F2;
    }
    const Uint8 *const is_down = SDL_GetKeyboardState(nullptr);
    for (size_t button = 0; button < std::size(keys); ++button) {
        pressed.buttons |= static_cast<uint16_t>(is_down[keys[button]] << button);
    }
    return pressed;
}

void Window::show(const Console::Picture &picture) {
    int width = 0, height = 0;
    SDL_QueryTexture(texture_, nullptr, nullptr, &width, &height);
    if (width != picture.width || height != picture.height) {
        SDL_DestroyTexture(texture_);
        texture_ = SDL_CreateTexture(renderer_, picture.format, SDL_TEXTUREACCESS_STREAMING, picture.width,
                                     picture.height);
    }
    SDL_UpdateTexture(texture_, nullptr, picture.pixels.data(), picture.pitch);
    SDL_RenderClear(renderer_);
    SDL_RenderCopy(renderer_, texture_, nullptr, nullptr);
    SDL_RenderPresent(renderer_);
}

void Window::play(const std::vector<int16_t> &samples) {
    // Catching up makes sound faster than it plays. Past a tenth of a second, it is dropped.
    const auto bytes = static_cast<uint32_t>(samples.size() * sizeof samples[0]);
    if (SDL_GetQueuedAudioSize(speakers_) + bytes <= most_queued_bytes_) {
        SDL_QueueAudio(speakers_, samples.data(), bytes);
    }
}
