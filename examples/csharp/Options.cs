using System;
using System.Collections.Generic;
using System.Globalization;
using Tickwire;

namespace Planes
{
    /// <summary>The command line.</summary>
    internal sealed class Options
    {
        public const string Usage = "Usage: planes --connect ADDRESS [FLAGS]\n"
            + "A bot that plays planes on a relay. ADDRESS is HOST:PORT for UDP, or starts with tcp://, ws:// or\n"
            + "wss://. KEY@ before the host pins its public key.\n\n"
            + "  --room NAME   The room to join or make\n"
            + "  --key PHRASE  The room's key\n"
            + "  --token TEXT  A connect token, which also names the room\n"
            + "  --direct      Exchange inputs directly with players who also do. They learn your address\n"
            + "  --frames N    Leave after N confirmed frames of play [default: 600]\n"
            + "  --loss P      Lose this fraction of packets each way, such as 0.05\n"
            + "  --json        Print one JSON object a line";

        public string Address { get; private set; } = "";

        public string Room { get; private set; } = "";

        public string? Key { get; private set; }

        public string Token { get; private set; } = "";

        public ServerPublicKey? RelayKey { get; private set; }

        public int Frames { get; private set; } = 600;

        public double Loss { get; private set; }

        public bool Direct { get; private set; }

        public bool Json { get; private set; }

        /// <exception cref="FormatException">A flag is unknown, or its value is missing or wrong.</exception>
        public static Options Parse(string[] arguments)
        {
            var options = new Options();
            var rest = new Queue<string>(arguments);
            while (rest.TryDequeue(out var argument))
            {
                var parts = argument.Split('=', 2);
                if (parts.Length == 2 && parts[0] == "--direct")
                {
                    // --direct=false must not give the address away.
                    throw new FormatException("--direct takes no value");
                }
                options.Set(parts[0], () => parts.Length == 2 ? parts[1] : Next(rest, parts[0]));
            }
            return options.Address.Length > 0 ? options : throw new FormatException("--connect is needed");
        }

        private static string Next(Queue<string> rest, string flag) =>
            rest.TryDequeue(out var value) ? value : throw new FormatException($"{flag} needs a value");

        private void Set(string flag, Func<string> value)
        {
            switch (flag)
            {
                case "--connect":
                    var address = value();
                    RelayKey = ServerPublicKey.TakeFrom(ref address, pinned: null);
                    Address = address;
                    break;
                case "--room":
                    Room = value();
                    break;
                case "--key":
                    Key = value();
                    break;
                case "--token":
                    Token = value();
                    break;
                case "--frames":
                    Frames = int.TryParse(value(), CultureInfo.InvariantCulture, out var frames) && frames > 0
                        ? frames
                        : throw new FormatException($"--frames must be from 1 to {int.MaxValue}");
                    break;
                case "--loss":
                    var isNumber = double.TryParse(value(), NumberStyles.Float, CultureInfo.InvariantCulture,
                        out var loss);
                    Loss = isNumber && loss is >= 0 and <= 1
                        ? loss
                        : throw new FormatException("--loss must be a fraction from 0 to 1");
                    break;
                case "--direct":
                    Direct = true;
                    break;
                case "--json":
                    Json = true;
                    break;
                case "--bot":
                    // The Rust version takes this, and here the bot always flies.
                    break;
                default:
                    throw new FormatException($"unknown flag {flag}");
            }
        }
    }
}
