using System;
using Tickwire.StateSync;
using static Tickwire.Tests.Assert;

namespace Tickwire.Tests
{
    internal static class StateSyncTests
    {
        public static void AReplicaFollowsACircleOnFewPdusAndNoGarbage()
        {
            var format = new PduFormat { Flat = true };
            using var sender = new PduSender(format, new PduSenderConfig(id: 3));
            using var table =
                new ReplicaTable(format, new ReplicaTableConfig(replicas: 2) { Smoother = Smoother.Snap });
            sender.SetPayload(Encode("hp"));
            var (buffer, positions, worst, tick) = (new byte[Pdu.MaxBytes], new Vec3[2], Fixed.Zero, 0);
            Action lap = () =>
            {
                for (var end = tick + 360; tick < end; tick++)
                {
                    var (now, spoke) = (Ms(tick * 50), Vec2.FromAngle(Angle.FromDegrees(tick)));
                    var truth = MotionState.Flat(spoke * 30, spoke.Rotate(Angle.QuarterTurn) * (Fixed)10.47);
                    ReadOnlySpan<byte> packet = sender.TryPollPdu(now, truth, out var pdu)
                        ? format.Encode(pdu, buffer)
                        : default;
                    while (table.TryHandleNext(now, owner: 1, ref packet, out _, out var effect))
                    {
                        True(effect > 0);
                    }
                    table.CopyPositionsTo(now, positions);
                    worst = Fixed.Max(worst, Vec3.Distance(positions[0], truth.Position));
                }
            };
            lap();
            Equal(0, Allocated(lap));
            True(worst < (Fixed)1.1 && table.Stats.Accepted is > 10 and < 150);
            True(table.TryGetNext(0, Ms(0), out var replica));
            Equal((3u, 1u, "hp"), (replica.Id, replica.Owner, Decode(replica.CopyPayloadTo(buffer))));

            var correction = table.Correct(Ms(36_000), id: 3, MotionModel.Static, MotionState.Rest);
            True(sender.HandleCorrection(correction, out var path) && path.GetPositionAt(Ms(37_000)) == Vec3.Zero);
            table.Remove(3);
            Equal((0, PduEffect.Created), (table.Count, table.HandlePdu(Ms(36_000), owner: 1, correction)));
            table.RemoveOwner(1);
            True(table.TryPollExpired(Ms(36_000), out var id) && id == 3 && table.Count == 0);
        }

        public static void AnObjectTeleportsChangesHandsAndEnds()
        {
            using var sender = new PduSender(new PduFormat(), new PduSenderConfig(id: 3));
            using var table = new ReplicaTable(new PduFormat(), new ReplicaTableConfig(replicas: 2));
            var truth = MotionState.Rest;
            PduEffect Tell(int ms, uint owner) =>
                sender.TryPollPdu(Ms(ms), truth, out var pdu) ? table.HandlePdu(Ms(ms), owner, pdu) : PduEffect.None;
            Equal(PduEffect.Created, Tell(0, owner: 1));
            sender.SetThresholds(distance: 10, Angle.QuarterTurn);
            truth.Position = new Vec3(5, 0, 0);
            Equal(PduEffect.None, Tell(10, owner: 1));
            sender.Teleport();
            Equal(PduEffect.Teleported, Tell(20, owner: 1));
            True(table.TryGetPositionAt(3, Ms(20), out var position) && position == truth.Position);
            True(table.TryGetPath(3, out var path) && path.GetFlatPositionAt(Ms(30)) == new Vec2(5, 0));
            True(sender.TryGetPath(out path) && path.Start == Ms(20));
            True(table.TryGetPdu(3, out var newest) && newest.Teleports == 1);

            table.SetOwner(id: 3, owner: 2);
            sender.Announce();
            Equal(PduEffect.Forbidden, Tell(30, owner: 1));
            sender.Destroy();
            Equal(PduEffect.Destroyed, Tell(40, owner: 2));
            Equal(new Vec3(5, 0, 0), MotionState.Rest.MovedTo(truth.Position, TimeSpan.FromSeconds(1)).Position);
        }

        public static void PdusRoundTripAndJunkIsNoException()
        {
            var (format, buffer) = (new PduFormat(), new byte[Pdu.MaxBytes]);
            var motion = MotionState.Flat(new Vec2(1, 2), Vec2.Zero);
            var pdu = new Pdu { Id = 300, Time = Ms(7), Model = MotionModel.Fpw, Motion = motion };
            pdu.SetPayload(Encode("abc"));
            Says("not 33", Fails(ErrorCode.Length, () => pdu.SetPayload(new byte[33])));
            ReadOnlySpan<byte> packet = format.Encode(pdu, buffer);
            True(format.TryDecode(Ms(9), ref packet, out var read) && packet.IsEmpty);
            Equal((300u, Ms(7), new Vec3(1, 2, 0), "abc"),
                (read.Id, read.Time, read.Motion.Position, Decode(read.CopyPayloadTo(buffer))));

            var (random, refused) = (new Random(1), 0);
            for (var round = 0; round < 2000; round++)
            {
                random.NextBytes(buffer);
                packet = buffer.AsSpan(0, random.Next(1, 20));
                refused += format.TryDecode(Ms(9), ref packet, out _) ? 0 : 1;
            }
            True(refused > 100);
            format.OrientationBits = 99;
            Says("16", Fails(ErrorCode.Config, () => format.Encode(pdu, buffer)));
            Fails(ErrorCode.Handle, () => default(MotionPath).GetPositionAt(Ms(0)));
        }

        public static void TheTracerTimesAContactAndSparesAnOwner()
        {
            using var tracer = new Tracer(new TracerConfig(movers: 3));
            var flight = new MotionPath(MotionModel.Fpw, Ms(0), MotionState.Flat(new Vec2(-10, 0), new Vec2(4, 0)));
            var fireball = Body.Sphere(1);
            fireball.Owner = 2;
            tracer.Add(0, fireball, flight);
            tracer.Add(1, Body.Region(new Vec3(1, 1, 1)),
                new MotionPath(MotionModel.Static, Ms(0), MotionState.Rest));
            tracer.Add(2, Body.Sphere(1), new MotionPath(MotionModel.Static, Ms(0), flight.GetMotionAt(Ms(0))));
            Fails(ErrorCode.Taken, () => tracer.Add(0, fireball, flight));

            True(tracer.TryPollEvent(Ms(9000), out var contact));
            Equal((ContactKind.Enter, 0u, 1u, 0u),
                (contact.Kind, contact.A, contact.B, tracer.GetTouching(1, index: 0)));
            Near(2e6, contact.Time.Microseconds, 1000);
            Equal(contact.Time, contact.Happened);
            tracer.Correct(0, new MotionPath(MotionModel.Static, contact.Time, MotionState.Rest));
            True(!tracer.TryPollEvent(Ms(8000), out _));
            True(tracer.TryGetPath(0, out var path) && path.GetPositionAt(Ms(8000)) == Vec3.Zero);
            fireball.Mask = 0;
            tracer.SetBody(0, fireball);
            tracer.HandlePdu(new Pdu { Id = 2, Time = Ms(8000), Model = MotionModel.Static, IsDestroyed = true });
            tracer.Remove(1);
            True(tracer.TryPollEvent(Ms(9000), out contact) && contact.Kind == ContactKind.Exit);
            True(!tracer.TryPollEvent(Ms(9000), out _) && tracer.Now == Ms(9000));
            True(!tracer.TryGetPath(1, out _) && !tracer.TryGetPath(2, out _));
        }
    }
}
