// Recordings of frame sync.
#pragma once

#include "game.hpp"

namespace tickwire {

/// Writes a replay in pieces. Destroying it does not close the file: see `close`. For rematches, `close` it
/// before each `TKW_ENTRY_START`, and go on in a new file.
class ReplayWriter : public detail::Object<ReplayWriter, tkw_replay_writer, tkw_replay_writer_finish> {
public:
    static Result<uint32_t> bytes(const RoomConfig &room) {
        return detail::fetch<uint32_t>(tkw_replay_writer_bytes, &room);
    }
    static Result<ReplayWriter> create(const RoomConfig &room, Memory memory = {}) {
        return make(memory, bytes(room), tkw_replay_writer_init, &room);
    }

    Result<Bytes> write(const Request &request) {
        return detail::borrow(tkw_replay_writer_write, get(), &request);
    }
    Result<Bytes> close() { return detail::borrow(tkw_replay_writer_close, get()); }
};

/// Reads a replay. The file is not copied, and must outlive the reader.
class ReplayReader : public detail::Object<ReplayReader, tkw_replay_reader, tkw_replay_reader_finish> {
public:
    static Result<uint32_t> bytes(Bytes file) {
        if (detail::len(file) != file.size()) {
            return {TKW_ERROR_LENGTH, 0};
        }
        return detail::fetch<uint32_t>(tkw_replay_reader_bytes, file.data(), detail::len(file));
    }
    static Result<ReplayReader> create(Bytes file, Memory memory = {}) {
        return make(memory, bytes(file), tkw_replay_reader_init, file.data(), detail::len(file));
    }

    Result<Request> poll_request() { return fetch<Request, tkw_request>(tkw_replay_reader_poll_request); }
    Result<> seek(Frame to) { return tkw_replay_reader_seek(get(), to); }

    Result<Text> error_text() const { return fetch<Text>(tkw_replay_reader_error_text); }
    Frame frame() const { return *fetch<Frame>(tkw_replay_reader_frame); }
    Result<Frame> snapshot(uint32_t index) const { return fetch<Frame>(tkw_replay_reader_snapshot, index); }
};

} // namespace tickwire
