using System;
using System.Collections.Generic;
using System.Linq;
using Tickwire.Actions;
using Tickwire.Replication;
using Tickwire.StateSync;
using Tickwire.Unity;
using TopDown;
using UnityEngine;
using static Tickwire.Tests.Assert;
using static Tickwire.Tests.ReplicationTests;
using static Tickwire.Tests.UnityTests;

namespace Tickwire.Tests
{
    internal static class UnityReplicationTests
    {
        private const WorldPlane Ground = WorldPlane.XZ;
        private const int Avatar = 0, Creature = 1;

        public static void AFlatReplicaLiesOnTheGroundAndNoAxisIsDropped()
        {
            var format = new PduFormat { Flat = true };
            using var sender = new PduSender(format, new PduSenderConfig(id: 9));
            using var table = new ReplicaTable(format, new ReplicaTableConfig(replicas: 1));
            var (place, buffer) = (new Vector3(3, 0, 48), new byte[Pdu.MaxBytes]);
            var upright = MotionState.Moving(place.ToVec3(), Vec3.Zero);
            Fails(ErrorCode.OffPlane, () => sender.TryPollPdu(Ms(0), upright, out _));
            Fails(ErrorCode.OffPlane,
                () => format.Encode(new Pdu { Model = MotionModel.Fpw, Motion = upright }, buffer));

            // A quarter turn about Unity's y takes x to -z.
            var motion = MotionState.Moving(place.ToVec3(Ground), Vec3.Zero);
            motion.Orientation = new Quaternion(0, MathF.Sqrt(0.5f), 0, MathF.Sqrt(0.5f)).ToQuat(Ground);
            Near(-1, (motion.Orientation * new Vec3(1, 0, 0)).ToVector3(Ground).z, 0.01);
            Near(-Math.Sqrt(0.5), Angle.QuarterTurn.ToQuaternion(Ground).y, 0.01);
            True(sender.TryPollPdu(Ms(0), motion, out var pdu));
            ReadOnlySpan<byte> packet = format.Encode(pdu, buffer);
            True(table.TryHandleNext(Ms(0), owner: 1, ref packet, out _, out _));
            var follower = new GameObject().AddComponent<ReplicaTransform>();
            follower.Plane = Ground;
            follower.Follow(table, id: 9, () => Ms(0));
            Equal((place, place), (follower.transform.position, new Vec2(3, 48).ToVector3(Ground)));
            Near(0.5, follower.transform.rotation.y * follower.transform.rotation.w, 0.01);
        }

        public static void TransformsAreSentFollowedAndPutBackOnAHost() => PlayWithTransforms(isDedicated: false);

        public static void TransformsAreSentFollowedAndPutBackOnADedicatedServer() => PlayWithTransforms(true);

        public static void TwoPlayTheTopDownSample()
        {
            var time = new VirtualTime();
            Machine Start(string address, bool hosts)
            {
                var machine = new Machine(time);
                var game = machine.Runner.gameObject.AddComponent<TopDownGame>();
                (game.Address, game.Hosts, machine.Script) = (address, hosts, Message(game, "Update"));
                Message(game, "Start")();
                return machine;
            }
            var host = Start("127.0.0.1:0", hosts: true);
            var (server, corrections) = (host.Runner.Server!, 0);
            var guest = Start(server.OwnAddress, hosts: false);
            server.Corrected += _ => corrections++;
            // The stand-in holds Space and the up arrow, and a row of boars is ahead of the first wizard.
            time.Until(() => All(guest.Runner.Client!, kind: 0).Any(it =>
                it.GetState<int>() >= 3 && guest.Find(it.Id)?.transform.position is { y: 0, z: > 30 }));
            Equal(0, corrections);
            guest.Runner.Stop();
            host.Runner.Stop();
        }

        private static void PlayWithTransforms(bool isDedicated)
        {
            var time = new VirtualTime();
            var (host, guest) = (new Machine(time), new Machine(time));
            var rules = new ReplicationRules(1, new Vec3(100, 100, 0), new ObjectKind(5), new ObjectKind(5));
            var prefabs = new[] { new GameObject(), new GameObject() };
            prefabs[Creature].AddComponent<ReplicatedTransform>().SendsOnServer = true;
            (host.Spawner.Prefabs, guest.Spawner.Prefabs) = (prefabs, prefabs);
            (host.Runner.Plane, guest.Runner.Plane) = (Ground, Ground);
            Action<string, ReplicationRules> serve = isDedicated ? host.Runner.Listen : host.Runner.Host;
            serve("127.0.0.1:0", rules);
            var server = host.Runner.Server!;
            guest.Runner.Join(server.OwnAddress, rules);
            time.Until(() => guest.Runner.Client!.Id is not null
                && server.Actions.GetClientAt(isDedicated ? 0 : 1) is not null);
            var start = MotionState.Moving(new Vector3(3, 0, 48).ToVec3(Ground), Vec3.Zero);
            var avatar = server.Spawn(Avatar, start, guest.Runner.Client!.Id!.Value);
            var creature = server.Spawn(Creature, start);
            time.Until(() => new[] { avatar, creature }.All(id => guest.Find(id) != null && host.Find(id) != null));
            var (mine, theirs, corrections) = (guest.Find(avatar)!, host.Find(creature)!, 0);
            mine.Corrected += _ => corrections++;
            Equal(new Vector3(3, 0, 48), mine.transform.position);
            True(mine.IsSent && theirs.IsSent && !host.Find(avatar)!.IsSent && !guest.Find(creature)!.IsSent);

            guest.Script = () => mine.transform.position += new Vector3(0, 0, 0.05f);
            host.Script = () => theirs.transform.position += new Vector3(0.05f, 0, 0);
            time.Until(() => mine.transform.position.z > 58);
            Near(58, host.Find(avatar)!.transform.position.z, 0.5);
            Near(13, guest.Find(creature)!.transform.position.x, 0.5);
            Equal(0, corrections);
            (guest.Script, host.Script) = (null, null);
            mine.transform.position = new Vector3(-90, 0, 0);
            time.Until(() => corrections == 1);
            Near(58, mine.transform.position.z, 1);
            mine.transform.position += new Vector3(0, 2, 0);
            Fails(ErrorCode.OutOfWorld, Message(mine, "LateUpdate"));

            mine.transform.position += new Vector3(0, -2, 0);
            server.SetOwner(avatar, ActionServer.Id);
            time.Until(() => !mine.IsSent);
            server.Despawn(avatar);
            time.Until(() => guest.Find(avatar) is null);
            Message(host.Runner, "OnDisable")();
            time.Until(() => guest.Runner.Client!.Id is null && guest.Find(creature) is null);
            // The stand-in's Destroy deactivates.
            True(!mine.gameObject.activeSelf && !theirs.gameObject.activeSelf && server.IsDisposed);
            guest.Runner.Stop();
        }

        /// <summary>Sends Unity's messages in the components' order of execution.</summary>
        private sealed class Machine
        {
            public Machine(VirtualTime time)
            {
                var holder = new GameObject();
                (Runner, Spawner) = (holder.AddComponent<ReplicationRunner>(), holder.AddComponent<PrefabSpawner>());
                Runner.Clock = time.Read;
                time.Frame += Message(Runner, "Update") + Message(Spawner, "Update") + (() => Script?.Invoke())
                    + MoveTransforms + Message(Runner, "LateUpdate");
            }

            public ReplicationRunner Runner { get; }

            public PrefabSpawner Spawner { get; }

            public Action? Script { get; set; }

            public ReplicatedTransform? Find(uint id) =>
                Spawner.TryGetInstance(id, out var instance) ? instance.GetComponent<ReplicatedTransform>() : null;

            private void MoveTransforms()
            {
                var sides = new ReplicationPeer?[] { Runner.Server, Runner.Client }.OfType<ReplicationPeer>();
                var ids = new HashSet<uint>(sides.SelectMany(side => All(side)).Select(it => it.Id));
                ids.Select(Find).OfType<ReplicatedTransform>().ToList().ForEach(it => Message(it, "LateUpdate")());
            }
        }
    }
}
