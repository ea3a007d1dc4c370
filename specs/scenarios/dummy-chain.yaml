# A planner asks two other services before it answers. All three are dummies here, so it needs nothing but
# an IL. To test the real planner, deploy it in place of its dummy: the other two check what it asks them.
name: dummy-chain

interaction:
  1: {request: ChainTimetable, value: {trip: ICE-42}, reply: {departs: "08:00"}}
  2: {request: ChainPlanner, value: {trip: ICE-42, delay: 12}, reply: {departs: "08:12", platform: 7}}
  2.1: {request: ChainTimetable, value: {trip: ICE-42}, reply: {departs: "08:00"}}
  2.2: {request: ChainPlatforms, value: {at: "08:12"}, reply: {platform: 7}}

setup:
  - dummy: ChainTimetable
  - dummy: ChainPlatforms
  - dummy: ChainPlanner

run:
  - play: all
