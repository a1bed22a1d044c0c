#nullable enable
using System;
using Tickwire.Native;
using static Tickwire.Native.Interop;
using static Tickwire.Native.NativeMethods;

namespace Tickwire.Serial
{
    /// <summary>Finds the packets in a stream of bytes, however it is cut up and after any noise.</summary>
    public sealed unsafe class SerialDecoder : NativeObject
    {
        /// <summary>A decoder for packets of up to <see cref="Packets.MaxBytes"/>.</summary>
        public SerialDecoder() : this(Packets.MaxBytes) { }

        /// <summary>A decoder for packets of up to <paramref name="packetBytes"/>, which is at most 65535.</summary>
        public SerialDecoder(int packetBytes)
        {
            uint bytes;
            Check(tkw_serial_decoder_bytes(Count(packetBytes), &bytes));
            tkw_serial_decoder* handle;
            Adopt(tkw_serial_decoder_init(Allocate(bytes), bytes, (uint)packetBytes, &handle), handle);
        }

        /// <summary>Counters of received and dropped frames.</summary>
        public SerialTraffic Traffic
        {
            get
            {
                var raw = Sized<tkw_serial_traffic>();
                Check(tkw_serial_decoder_traffic(Handle, &raw));
                return new SerialTraffic(raw);
            }
        }

        private tkw_serial_decoder* Handle => (tkw_serial_decoder*)Pointer;

        /// <summary>
        /// Takes bytes off the front of <paramref name="input"/>, up to the end of the next good packet. With false it
        /// has taken them all.
        /// </summary>
        public bool TryPollPacket(ref ReadOnlySpan<byte> input, out ReadOnlySpan<byte> packet)
        {
            uint used = 0, length = 0;
            byte* start = null;
            fixed (byte* source = input)
            {
                var found = Found(tkw_serial_decoder_poll_packet(Handle, source, (uint)input.Length, &used,
                    &start, &length));
                packet = Bytes(start, length);
                input = found ? input.Slice((int)used) : default;
                return found;
            }
        }

        private protected override void Finish(void* handle) =>
            Check(tkw_serial_decoder_finish((tkw_serial_decoder*)handle));
    }
}
