#nullable enable
using Tickwire.FrameSync;
using Tickwire.Unity;
using UnityEngine;

namespace Planes
{
    /// <summary>
    /// Add this to an object in a new scene, start <c>tickwire relay</c>, and press Play. The arrows steer, and
    /// Space fires.
    /// </summary>
    [RequireComponent(typeof(SessionRunner))]
    public sealed class PlanesGame : MonoBehaviour
    {
        // A WebGL build needs the relay's TCP port, such as "ws://127.0.0.1:3010". "KEY@" before the host pins the
        // relay's public key.
        [SerializeField]
        private string _address = "127.0.0.1:7777";

        [SerializeField]
        private string _room = "";

        private readonly Dogfight _game = new();
        private SessionRunner _runner = null!;
        private SkyView? _view;
        private string _status = "connecting";

        private void Awake()
        {
            _runner = GetComponent<SessionRunner>();
            _runner.Updating += Steer;
            _runner.EventReceived += Note;
            _view = new SkyView(transform);
        }

        private void Start() =>
            _runner.Connect(_address, _game, Dogfight.Room(), new SessionConfig { RoomName = _room });

        private void LateUpdate() => _view?.Draw(_game.Previous, _game.World, _runner.Blend);

        private void OnGUI() => GUILayout.Label(_runner.Session?.Status.Kind == SessionStatusKind.Joining
            ? $"{_status} {(double)_runner.JoinProgress:P0}"
            : _status);

        private void Note(SessionEvent news)
        {
            if (news.Kind == SessionEventKind.Status && _runner.Session is { } session)
            {
                var pilot = session.Seats.First is { } seat ? $" as {SkyView.Pilots[seat].Name}" : "";
                _status = session.DescribeStatus() + (news.Status == SessionStatusKind.Playing ? pilot : "");
            }
        }

        private void Steer(Session session)
        {
            if (session.Seats.First is { } seat)
            {
                Dogfight.Press(session, ReadKeys() ?? Bot.Fly(_game.World, seat));
            }
        }

        /// <summary>Null in a project that has only the Input System package, where the bot flies.</summary>
        private static Buttons? ReadKeys()
        {
#if ENABLE_LEGACY_INPUT_MANAGER
            return (Input.GetKey(KeyCode.LeftArrow) ? Buttons.Left : Buttons.None)
                | (Input.GetKey(KeyCode.RightArrow) ? Buttons.Right : Buttons.None)
                | (Input.GetKey(KeyCode.Space) ? Buttons.Fire : Buttons.None);
#else
            return null;
#endif
        }
    }
}
