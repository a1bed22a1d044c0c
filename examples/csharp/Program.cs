using System;
using System.IO;
using System.Net.Sockets;
using System.Runtime.InteropServices;
using Tickwire;
using Tickwire.FrameSync;

namespace Planes
{
    /// <summary>A bot that plays planes on a relay.</summary>
    internal static class Program
    {
        private static readonly TimeSpan LongestSleep = TimeSpan.FromMilliseconds(100);

        private static volatile bool _isAskedToQuit;

        private static int Main(string[] arguments)
        {
            if (Array.Exists(arguments, argument => argument is "--help" or "-h"))
            {
                Console.WriteLine(Options.Usage);
                return 0;
            }
            using var interrupt = PosixSignalRegistration.Create(PosixSignal.SIGINT, AskToQuit);
            using var terminate = PosixSignalRegistration.Create(PosixSignal.SIGTERM, AskToQuit);
            using var hangUp = PosixSignalRegistration.Create(PosixSignal.SIGHUP, AskToQuit);
            try
            {
                return Fly(Options.Parse(arguments)) is { } error ? Fail(error, 1) : 0;
            }
            catch (Exception error) when (error is FormatException
                or TickwireException { Code: ErrorCode.Config or ErrorCode.Credentials or ErrorCode.NotAKey })
            {
                return Fail($"{error.Message}\nTry --help.", 2);
            }
            catch (SocketException error)
            {
                return Fail($"cannot reach the relay: {error.Message}", 1);
            }
        }

        /// <summary>Plays until the session closes, and gives what went wrong, if anything.</summary>
        private static string? Fly(Options options)
        {
            using var session = new Session(Dogfight.Room(), new SessionConfig
            {
                RoomName = options.Room,
                Key = options.Key is null ? null : SecretKey.FromPhrase(options.Key),
                Token = options.Token,
                RelayKey = options.RelayKey,
                DirectInputs = options.Direct,
            });
            using var socket = Transports.Connect(options.Address);
            if (options.Direct && socket is not IDirectTransport)
            {
                throw new FormatException("--direct needs UDP");
            }
            var transport = new LossyTransport(socket, options.Loss);
            var game = new Dogfight();
            var report = new Report(options.Json);
            var progress = new Progress();
            string? printError = null;

            report.Status(session, SessionStatusKind.Connecting);
            while (session.Status.Kind != SessionStatusKind.Closed)
            {
                var sleep = session.NextDeadline - Instant.Now;
                socket.Wait(sleep < LongestSleep ? sleep : LongestSleep);
                if (session.Seats.First is { } seat)
                {
                    Dogfight.Press(session, Bot.Fly(game.World, seat));
                }
                session.Update(game, transport);
                printError ??= TryPrint(() => report.NewPaths(session));
                while (session.TryPollEvent(out var news))
                {
                    progress.Note(session, news);
                    // If the output is gone, the seat is still left first.
                    printError ??= TryPrint(() => report.Event(session, news));
                }
                var hasEnded = session.Status.Kind == SessionStatusKind.Ended;
                if (progress.Frames(session) >= options.Frames || hasEnded || _isAskedToQuit || printError is not null)
                {
                    session.Leave();
                }
            }

            var error = progress.Error(session);
            if (error is not null && socket is StreamTransport { LastError: { } cause })
            {
                error += $". {cause}";
            }
            printError ??= TryPrint(() => report.Result(session, game.World, progress.Frames(session), error));
            return printError ?? error;
        }

        /// <summary>Gives what went wrong, if anything.</summary>
        private static string? TryPrint(Action print)
        {
            try
            {
                print();
                return null;
            }
            catch (IOException error)
            {
                return $"cannot print: {error.Message}";
            }
        }

        private static void AskToQuit(PosixSignalContext signal) => signal.Cancel = _isAskedToQuit = true;

        private static int Fail(string message, int status)
        {
            TryPrint(() => Console.Error.WriteLine($"error: {message}"));
            return status;
        }
    }
}
