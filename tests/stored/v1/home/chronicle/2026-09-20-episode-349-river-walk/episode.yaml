episode: 349
title: River walk
