#nullable enable
using System;
using Tickwire;
using Tickwire.Replication;
using Tickwire.StateSync;
using Tickwire.Unity;
using UnityEngine;

namespace TopDown
{
    /// <summary>
    /// Add this to an object in a new scene, and press Play. The arrows walk, and Space casts a fireball. To join
    /// another player, untick Hosts.
    /// </summary>
    [RequireComponent(typeof(ReplicationRunner), typeof(PrefabSpawner))]
    public sealed class TopDownGame : MonoBehaviour
    {
        private const int Wizard = 0, Fireball = 1, Boar = 2, Speed = 8, ShotSpeed = 40;
        private const WorldPlane Ground = WorldPlane.XZ;

        private readonly ReplicationRules _rules = new(gameId: 2, world: new Vec3(500, 500, 0),
            new ObjectKind(Speed, radius: 1),
            ObjectKind.Shot(ShotSpeed, radius: Fixed.Half, lifetime: TimeSpan.FromSeconds(1)),
            new ObjectKind(topSpeed: 0, radius: 1));

        private ReplicationRunner _runner = null!;
        private PrefabSpawner _spawner = null!;
        private Vector3 _aim = new(0, 0, 1);
        private float _cooldown;
        private uint _me;
        private string _status = "connecting";

        /// <summary>A host at "0.0.0.0:7777" is open to other machines.</summary>
        [field: SerializeField]
        public string Address { get; set; } = "127.0.0.1:7777";

        /// <summary>Whether this player is the server too.</summary>
        [field: SerializeField]
        public bool Hosts { get; set; } = true;

        // CreatePrimitive adds these components, and a build strips those that no script names.
        private MeshFilter? KeptFilter { get; }
        private MeshRenderer? KeptRenderer { get; }
        private BoxCollider? KeptBox { get; }
        private SphereCollider? KeptSphere { get; }

        private void Start()
        {
            (_runner, _spawner) = (GetComponent<ReplicationRunner>(), GetComponent<PrefabSpawner>());
            _runner.Plane = Ground;
            // A real game sets its prefabs in the Inspector.
            _spawner.Prefabs = new[]
            {
                Shape(PrimitiveType.Sphere, 2, new Color(0.3f, 0.6f, 1)),
                Shape(PrimitiveType.Sphere, 1, new Color(1, 0.5f, 0.1f)),
                Shape(PrimitiveType.Cube, 2, new Color(0.5f, 0.3f, 0.2f)),
            };
            if (Hosts)
            {
                _runner.Host(Address, _rules, new ReplicationServerConfig { ViewRadius = 60 }, new());
                Populate(_runner.Server!);
            }
            else
            {
                _runner.Join(Address, _rules);
            }
            var client = _runner.Client!;
            client.Spawned += it => _me = it.Kind == Wizard && it.Owner == client.Id ? it.Id : _me;
            client.Connected += _ => _status = "score 0";
            client.Changed += it => _status = it.Id == _me ? $"score {it.GetState<int>()}" : _status;
            client.Closed += reason => _status = $"closed: {reason}";
        }

        private static void Populate(ReplicationServer server)
        {
            static MotionState At(int x, int y) => MotionState.Moving(new Vec3(x, y, 0), Vec3.Zero);
            for (var boar = 0; boar < 400; boar++)
            {
                server.Spawn(Boar, At(boar % 20 * 20 - 200, boar / 20 * 20 - 190));
            }
            var wizards = new uint[server.Rules.Clients];
            server.Joined += player => wizards[player] = server.Spawn(Wizard, At(3 * (int)player, 0), player);
            server.Hit += (shot, target) =>
            {
                if (target.Kind == Boar && server.TryGet(wizards[shot.Owner], out var caster))
                {
                    server.Despawn(target.Id);
                    server.SetState(caster.Id, caster.GetState<int>() + 1);
                }
            };
        }

        private void Update()
        {
            if (_runner.Client is not { Id: not null } client || !_spawner.TryGetInstance(_me, out var wizard))
            {
                return;
            }
            // Its ReplicatedTransform sends this.
            var walk = new Vector3(Axis(KeyCode.LeftArrow, KeyCode.RightArrow), 0,
                Axis(KeyCode.DownArrow, KeyCode.UpArrow)).normalized;
            var position = _rules.Clamp((wizard.transform.position + walk * (Speed * Time.deltaTime)).ToVec3(Ground));
            wizard.transform.position = position.ToVector3(Ground);
            _aim = walk.x != 0 || walk.z != 0 ? walk : _aim;

            _cooldown -= Time.deltaTime;
            if (IsHeld(KeyCode.Space) && _cooldown <= 0)
            {
                // Slow enough that the spawns which await a silent server never fill their queue.
                _cooldown = 0.7f;
                client.Spawn(Fireball, MotionState.Moving(position, (_aim * ShotSpeed).ToVec3(Ground)));
            }
            var lookDown = new Quaternion(MathF.Sqrt(0.5f), 0, 0, MathF.Sqrt(0.5f));
            Camera.main.transform.SetPositionAndRotation(wizard.transform.position + new Vector3(0, 40, 0), lookDown);
        }

        private void OnGUI() => GUILayout.Label(_status);

        private static GameObject Shape(PrimitiveType type, float size, Color color)
        {
            var shape = GameObject.CreatePrimitive(type);
            shape.transform.localScale = new Vector3(size, size, size);
            shape.GetComponent<Renderer>().material.color = color;
            shape.SetActive(false);
            return shape;
        }

        private static int Axis(KeyCode less, KeyCode more) => (IsHeld(more) ? 1 : 0) - (IsHeld(less) ? 1 : 0);

        /// <summary>In a project that has only the Input System package, the wizard stands and casts.</summary>
        private static bool IsHeld(KeyCode key)
        {
#if ENABLE_LEGACY_INPUT_MANAGER
            return Input.GetKey(key);
#else
            return key == KeyCode.Space;
#endif
        }
    }
}
